package relay

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// Enroller enrolls this host as a Machine.
type Enroller struct {
	Server, SSHD, Dir string
	// Transport is nil for the default.
	Transport http.RoundTripper
	// ExpectedHostKey, if set, is the SHA256 fingerprint that sshd must show.
	ExpectedHostKey string

	// Token is called only once everything that needs no token has been checked.
	Token func() (string, error)
	// Confirm returns nil when the offer's key, if any, is authorized and the host key is
	// accepted. It is called again, with the failure, after each failed proof.
	Confirm func(offer tunnel.Offer, fingerprint string, failure error) error
}

// Enroll returns the Machine's name.
func (e Enroller) Enroll(ctx context.Context) (string, error) {
	state := State{Version: stateVersion, Server: e.Server, SSHD: e.SSHD, Seed: make([]byte, ed25519.SeedSize)}
	_, _ = rand.Read(state.Seed)
	dialer, err := state.dialer(e.Transport)
	if err != nil {
		return "", err
	}
	state.Server, state.SSHD = dialer.Server.String(), dialer.SSHD.String()

	hostKey, err := readHostKey(ctx, new(net.Dialer), dialer.SSHD)
	if err != nil {
		return "", err
	}
	fingerprint := ssh.FingerprintSHA256(hostKey)
	if e.ExpectedHostKey != "" && !sameFingerprint(e.ExpectedHostKey, fingerprint) {
		return "", fmt.Errorf("sshd at %s has the %s host key %s, not the one expected; check --sshd and the fingerprint",
			dialer.SSHD, hostKey.Type(), fingerprint)
	}
	token, err := e.readToken()
	if err != nil {
		return "", err
	}

	enrollment, err := dialer.Enroll(ctx, string(token))
	if err != nil {
		return "", err
	}
	defer enrollment.Close()
	// The key is stored before the server can come to depend on it.
	state.Deployment, state.Machine = enrollment.Deployment, enrollment.Machine
	if err = state.save(e.Dir); err == nil {
		err = e.prove(enrollment, hostKey)
	}
	if err != nil {
		return "", fmt.Errorf("%w\nThe token is used up. For a new one, choose New token on the page or run `owlmux-server machines reenroll` for %q",
			err, enrollment.Name)
	}
	return enrollment.Name, nil
}

// readToken also makes sure that the state can be stored, at no other Machine's cost.
func (e Enroller) readToken() (tunnel.Token, error) {
	err := os.MkdirAll(e.Dir, 0o700)
	if err == nil {
		err = unix.Access(e.Dir, unix.W_OK)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write to %s: %w; name another directory with --state", e.Dir, err)
	}
	old, err := Load(e.Dir)
	enrolled := err == nil
	if !enrolled && !errors.Is(err, ErrNotEnrolled) {
		return "", err
	}
	text, err := e.Token()
	if err != nil {
		return "", err
	}
	token, err := tunnel.ParseToken(text)
	if err == nil && enrolled && !token.IsFor(old.Machine) {
		err = fmt.Errorf("%s holds the relay of another Machine; name another directory with --state, or delete its %s. The token is still good",
			e.Dir, stateFile)
	}
	return token, err
}

func (e Enroller) prove(enrollment *tunnel.Enrollment, hostKey ssh.PublicKey) error {
	for failure := error(nil); ; {
		if err := e.Confirm(enrollment.Offer, ssh.FingerprintSHA256(hostKey), failure); err != nil {
			return err
		}
		failure = enrollment.Prove(hostKey)
		if _, retriable := errors.AsType[*problem.Problem](failure); !retriable {
			return failure
		}
	}
}

// sameFingerprint accepts expected bare, padded, or within a line from ssh-keygen -l.
func sameFingerprint(expected, actual string) bool {
	for word := range strings.FieldsSeq(expected) {
		if strings.EqualFold(word[:min(len(word), 7)], "SHA256:") {
			word = word[7:]
		}
		if "SHA256:"+strings.TrimRight(word, "=") == actual {
			return true
		}
	}
	return false
}
