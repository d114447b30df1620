// Package target owns SSH to one Machine: logging in, keeping connections and
// shells warm, and running scripts whatever the account's login shell is. It
// does not know tmux, or how a connection reaches sshd.
package target

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// maxIdleShells covers a listing and an attach at the same moment.
const maxIdleShells = 2

// ErrInterrupted says that a script was sent and its end was not seen. It may have run.
var ErrInterrupted = fmt.Errorf("%w", problem.ErrLinkLost)

// Quote makes s one word for /bin/sh.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Target is one account on one Machine.
//
// sshd starts every command through the login shell, whose start-up files can
// take far longer than the command. So shells are kept, and used again.
type Target struct {
	connections connections
	// bulk carries files, so that no key waits behind one in a connection's queues.
	bulk connections

	mu   sync.Mutex
	idle []*shell
}

// New connects to nothing until a script runs. All it holds ends with the connections that dial gave.
func New(dial func() (net.Conn, error), login Login) *Target { return NewApart(dial, dial, login) }

// NewApart is [New] with another way to dial for files.
func NewApart(dial, dialBulk func() (net.Conn, error), login Login) *Target {
	return &Target{connections: connections{dial: dial, login: login}, bulk: connections{dial: batching(dialBulk), login: login}}
}

// Run runs a script in /bin/sh to its end, with no input. Unless the error is
// [ErrInterrupted], it either ran whole or not at all.
func (t *Target) Run(ctx context.Context, script string) (Result, error) {
	sh, err := t.take(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := await(ctx, sh, func() (Result, error) { return sh.run(script) })
	if err == nil {
		t.keep(sh)
	}
	return result, err
}

// Start runs a script that talks on its standard input and output. If it fails,
// nothing ran. Write to the process only once it has produced output.
func (t *Target) Start(ctx context.Context, script string) (*Process, error) {
	sh, err := t.take(ctx)
	if err != nil {
		return nil, err
	}
	return sh.become(script), nil
}

// Warm starts a shell for the next script, unless one is waiting.
func (t *Target) Warm(ctx context.Context) {
	if sh, err := t.take(ctx); err == nil {
		t.keep(sh)
	}
}

func (t *Target) take(ctx context.Context) (*shell, error) {
	for {
		t.mu.Lock()
		if len(t.idle) == 0 {
			t.mu.Unlock()
			return t.startShell(ctx, &t.connections)
		}
		sh := t.idle[len(t.idle)-1]
		t.idle = t.idle[:len(t.idle)-1]
		t.mu.Unlock()
		if sh.expiry.Stop() && !sh.hasExited() {
			return sh, nil
		}
		sh.close()
	}
}

func (t *Target) keep(sh *shell) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) >= maxIdleShells || sh.hasExited() {
		sh.close()
		return
	}
	t.idle = append(t.idle, sh)
	sh.expiry = time.AfterFunc(keepWarm, func() {
		sh.close()
		t.forget(sh)
	})
}

// forget stops the shell's timer too, which would hold a lost connection's buffers until it fired.
func (t *Target) forget(sh *shell) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.Index(t.idle, sh); i >= 0 {
		sh.expiry.Stop()
		t.idle = slices.Delete(t.idle, i, i+1)
	}
}
