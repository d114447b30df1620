// Package target owns SSH to one Machine: logging in, keeping connections warm,
// and running shell scripts whatever the account's login shell is. It does not
// know tmux, or how a connection reaches sshd.
package target

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// setupTimeout bounds a login, and the start of a command.
	setupTimeout = 15 * time.Second
	// keepWarm is how long a connection outlasts its last command.
	keepWarm = 5 * time.Minute
	// refusalRest keeps repeated failures under OpenSSH's penalties, which would
	// lock out all of loopback.
	refusalRest = 10 * time.Second
	// maxConnections allows 160 commands at once at sshd's default MaxSessions.
	maxConnections = 16
)

// Target is one account on one Machine.
type Target struct {
	dial  func() (net.Conn, error)
	login Login

	// loggingIn admits one login at a time, and guards the last refusal.
	loggingIn sync.Mutex
	refusal   error
	refusedAt time.Time

	mu          sync.Mutex
	connections []*connection
}

type connection struct {
	*ssh.Client
	commands int
	idle     *time.Timer
}

// New connects to nothing until a script runs. Its connections end with those that dial gave.
func New(dial func() (net.Conn, error), login Login) *Target {
	return &Target{dial: dial, login: login}
}

// Prove logs in and runs a command.
func (t *Target) Prove(ctx context.Context) error {
	_, err := t.Run(ctx, ":")
	return err
}

// open starts the shell on the least busy connection, or on another when sshd's
// session limit is met. The caller must call done when the session is closed.
func (t *Target) open(prepare func(*ssh.Session) error) (session *ssh.Session, done func(), err error) {
	var tried []*connection
	for range maxConnections + 1 {
		c, fresh, err := t.reserve(tried)
		if err != nil {
			return nil, nil, err
		}
		// The library's waits take no context; only closing the connection ends them.
		stalled := time.AfterFunc(setupTimeout, func() { _ = c.Close() })
		if session, err = c.NewSession(); err == nil {
			if err = prepare(session); err != nil {
				_ = session.Close()
			}
		}
		stalled.Stop()
		if err == nil {
			return session, sync.OnceFunc(func() { t.unreserve(c) }), nil
		}
		alone := t.unreserve(c)
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused && fresh && alone {
			return nil, nil, problem.New(problem.SSHDenied, "sshd accepts the login but allows no commands. Check its MaxSessions setting.")
		}
		tried = append(tried, c)
	}
	return nil, nil, problem.ErrLinkLost
}

func (t *Target) reserve(except []*connection) (c *connection, fresh bool, err error) {
	if c, _ = t.pick(except); c != nil {
		return c, false, nil
	}
	t.loggingIn.Lock()
	defer t.loggingIn.Unlock()
	c, total := t.pick(except)
	switch {
	case c != nil:
		return c, false, nil
	case total >= maxConnections:
		return nil, false, problem.New(problem.TooLarge, "Too many sessions of this Machine are open. Close some tabs, or raise sshd's MaxSessions.")
	case t.refusal != nil && time.Since(t.refusedAt) < refusalRest:
		return nil, false, t.refusal
	}

	client, err := t.login.connect(t.dial)
	if problem.Is(err, problem.SSHDenied) || problem.Is(err, problem.HostKeyChanged) {
		t.refusal, t.refusedAt = err, time.Now()
	}
	if err != nil {
		return nil, false, err
	}
	return t.keep(client), true, nil
}

func (t *Target) pick(except []*connection) (best *connection, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.connections {
		if !slices.Contains(except, c) && (best == nil || c.commands < best.commands) {
			best = c
		}
	}
	if best != nil {
		best.commands++
	}
	return best, len(t.connections)
}

func (t *Target) keep(client *ssh.Client) *connection {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := &connection{Client: client, commands: 1}
	c.idle = time.AfterFunc(keepWarm, func() {
		if t.forgetIf(c, func() bool { return c.commands == 0 }) {
			_ = c.Close()
		}
	})
	t.connections = append(t.connections, c)
	go func() {
		_ = c.Wait()
		t.forgetIf(c, func() bool { return true })
	}()
	return c
}

func (t *Target) forgetIf(c *connection, condition func() bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !condition() {
		return false
	}
	c.idle.Stop()
	t.connections = slices.DeleteFunc(t.connections, func(other *connection) bool { return other == c })
	return true
}

// unreserve reports whether the connection is now idle.
func (t *Target) unreserve(c *connection) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.commands--; c.commands == 0 && slices.Contains(t.connections, c) {
		c.idle.Reset(keepWarm)
	}
	return c.commands == 0
}
