package target

import (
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
	// keepWarm is how long an idle shell is kept, and then an idle connection.
	keepWarm = 2 * time.Minute
	// refusalRest keeps repeated failures under OpenSSH's penalties, which would
	// lock out all of loopback.
	refusalRest = 10 * time.Second
	// maxConnections allows 160 shells at once at sshd's default MaxSessions.
	maxConnections = 16
)

// connections are the logins to one account.
type connections struct {
	dial  func() (net.Conn, error)
	login Login

	// loggingIn admits one login at a time, and guards the last refusal.
	loggingIn sync.Mutex
	refusal   error
	refusedAt time.Time

	mu  sync.Mutex
	all []*connection
}

type connection struct {
	*ssh.Client
	channels int
	idle     *time.Timer
}

// open opens a session on the least busy connection, or on another when sshd's
// session limit is met. The caller must call done when the session is closed.
func (cs *connections) open(prepare func(*ssh.Session) error) (session *ssh.Session, done func(), err error) {
	var tried []*connection
	for range maxConnections + 1 {
		c, fresh, err := cs.reserve(tried)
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
			return session, sync.OnceFunc(func() { cs.unreserve(c) }), nil
		}
		alone := cs.unreserve(c)
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused && fresh && alone {
			return nil, nil, problem.New(problem.SSHDenied, "sshd accepts the login but allows no commands. Check its MaxSessions setting.")
		}
		tried = append(tried, c)
	}
	return nil, nil, problem.ErrLinkLost
}

func (cs *connections) reserve(except []*connection) (c *connection, fresh bool, err error) {
	if c, _ = cs.pick(except); c != nil {
		return c, false, nil
	}
	cs.loggingIn.Lock()
	defer cs.loggingIn.Unlock()
	c, total := cs.pick(except)
	switch {
	case c != nil:
		return c, false, nil
	case total >= maxConnections:
		return nil, false, problem.New(problem.TooLarge, "Too many sessions of this Machine are open. Close some tabs, or raise sshd's MaxSessions.")
	case cs.refusal != nil && time.Since(cs.refusedAt) < refusalRest:
		return nil, false, cs.refusal
	}

	client, err := cs.login.connect(cs.dial)
	if problem.Is(err, problem.SSHDenied) || problem.Is(err, problem.HostKeyChanged) {
		cs.refusal, cs.refusedAt = err, time.Now()
	}
	if err != nil {
		return nil, false, err
	}
	return cs.keep(client), true, nil
}

func (cs *connections) pick(except []*connection) (best *connection, total int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.all {
		if !slices.Contains(except, c) && (best == nil || c.channels < best.channels) {
			best = c
		}
	}
	if best != nil {
		best.channels++
	}
	return best, len(cs.all)
}

func (cs *connections) keep(client *ssh.Client) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := &connection{Client: client, channels: 1}
	c.idle = time.AfterFunc(keepWarm, func() {
		if cs.forgetIf(c, func() bool { return c.channels == 0 }) {
			_ = c.Close()
		}
	})
	cs.all = append(cs.all, c)
	go func() {
		_ = c.Wait()
		cs.forgetIf(c, func() bool { return true })
	}()
	return c
}

func (cs *connections) forgetIf(c *connection, condition func() bool) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if !condition() {
		return false
	}
	c.idle.Stop()
	cs.all = slices.DeleteFunc(cs.all, func(other *connection) bool { return other == c })
	return true
}

// unreserve reports whether the connection is now idle.
func (cs *connections) unreserve(c *connection) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.channels--; c.channels == 0 && slices.Contains(cs.all, c) {
		c.idle.Reset(keepWarm)
	}
	return c.channels == 0
}
