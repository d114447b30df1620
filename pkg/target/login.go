package target

import (
	"bytes"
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
	Key     ssh.Signer
	HostKey ssh.PublicKey
}

var errHostKey = errors.New("host key mismatch")

func (l Login) connect(dial func() (net.Conn, error)) (*ssh.Client, error) {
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
