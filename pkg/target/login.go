package target

import (
	"bytes"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Login is who we are on a Machine, and who the Machine must be.
type Login struct {
	Account string
	// Key is nil where only users log in, with their own.
	Key     ssh.Signer
	HostKey ssh.PublicKey
}

var (
	errHostKey    = errors.New("host key mismatch")
	errHostProved = errors.New("only the host key was wanted")
	// ErrProxyOnly refuses all that needs a login, where the server has no key.
	ErrProxyOnly = problem.New(problem.ProxyOnly, "This Machine is proxy-only, so the server cannot log in to it or show its sessions. "+
		"Use your own SSH key: ssh -o ProxyCommand='owlmux-server proxy MACHINE' ACCOUNT@MACHINE")
)

// Prove logs in and runs a command, and leaves no connection behind. Without a key it
// hangs up once sshd has proved the host key, which OpenSSH's penalties count as 1 s.
func (l Login) Prove(ctx context.Context, dial func() (net.Conn, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dialForNow := until(ctx, dial)
	if l.Key != nil {
		_, err := New(dialForNow, l).Run(ctx, ":")
		return err
	}
	if _, err := l.handshake(dialForNow); !errors.Is(err, errHostProved) {
		return err
	}
	return nil
}

// until makes connections that end with ctx.
func until(ctx context.Context, dial func() (net.Conn, error)) func() (net.Conn, error) {
	return func() (net.Conn, error) {
		conn, err := dial()
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
}

func (l Login) connect(dial func() (net.Conn, error)) (*ssh.Client, error) {
	if l.Key == nil {
		return nil, ErrProxyOnly
	}
	return l.handshake(dial)
}

func (l Login) handshake(dial func() (net.Conn, error)) (*ssh.Client, error) {
	conn, err := dial()
	if err != nil {
		return nil, problem.ErrLinkLost
	}
	stalled := time.AfterFunc(setupTimeout, func() { _ = conn.Close() })

	var hostAccepted atomic.Bool
	config := &ssh.ClientConfig{
		User: l.Account,
		Auth: []ssh.AuthMethod{ssh.PublicKeysCallback(func() ([]ssh.Signer, error) { return []ssh.Signer{l.Key}, nil })},
		// Without this, a host with several keys may show another and seem changed.
		HostKeyAlgorithms: algorithmsFor(l.HostKey),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if !bytes.Equal(key.Marshal(), l.HostKey.Marshal()) {
				return errHostKey
			}
			// By now the library has checked sshd's signature of this exchange.
			if l.Key == nil {
				return errHostProved
			}
			hostAccepted.Store(true)
			return nil
		},
	}
	safe := ssh.SupportedAlgorithms()
	config.KeyExchanges, config.Ciphers, config.MACs = safe.KeyExchanges, safe.Ciphers, safe.MACs

	client, channels, requests, err := ssh.NewClientConn(conn, "machine", config)
	if !stalled.Stop() {
		return nil, problem.New(problem.Unreachable, "The Machine's sshd did not finish a login within %s. Check the Machine's load and its link.", setupTimeout)
	}
	if err != nil {
		return nil, l.explain(err, hostAccepted.Load())
	}
	return ssh.NewClient(client, channels, requests), nil
}

func algorithmsFor(key ssh.PublicKey) []string {
	if key.Type() == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	return []string{key.Type()}
}

func (l Login) explain(err error, hostAccepted bool) error {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	negotiation, _ := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case errors.Is(err, errHostProved):
		return errHostProved
	case errors.Is(err, errHostKey), negotiation != nil && negotiation.What == "host key":
		return problem.New(problem.HostKeyChanged,
			"sshd no longer shows the host key %s that was pinned at enrollment. If you changed it yourself, re-enroll the Machine.",
			ssh.FingerprintSHA256(l.HostKey))
	case hostAccepted:
		return problem.New(problem.SSHDenied,
			"sshd refused the login as %q. Check that the account exists and that its ~/.ssh/authorized_keys holds the OwlMux key %s; sshd's log has the reason.",
			l.Account, ssh.FingerprintSHA256(l.Key.PublicKey()))
	default:
		return problem.New(problem.SSHDDown, "sshd broke off the connection (%v). Its log has the reason; it may be pausing after failed logins.", err)
	}
}
