// Package workspace owns one Machine's attachments and its writer, in the
// owner's memory. It does not know HTTP, the database, or how the Machine is reached.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// linger keeps a control client after its last viewer, since every attach is a risk to tmux.
	linger = 2 * time.Second

	maxOpen    = 64
	maxHistory = 1_000_000
)

// Machine is one claim's worth of a Machine. All of it ends with the claim's context.
type Machine struct {
	ctx   context.Context
	host  *tmuxhost.Host
	files *transfer.Account
	// turn is held across each write and each change of writer, so that they cannot interleave.
	turn chan struct{}
	// work is held, in part, by each one-shot command and each attach of a control client.
	work      *semaphore.Weighted
	quiescing atomic.Bool
	attention *attention.Tracker
	readings  readings
	waits     waits
	memory    projection.Memory

	mu          sync.Mutex
	open        map[tmuxhost.Identity]*shared
	attachments map[*Attachment]struct{}
	writer      *writer
	sent        []sent
	people      peopleNews
	// lastWritten is the session whose control client may still hold a former writer's keys.
	lastWritten *shared
}

// shared is a session's one control client and projection.
type shared struct {
	*projection.Session
	// ctx ends with the session's fate.
	ctx context.Context
	// retire detaches the client.
	retire   context.CancelFunc
	users    int
	idle     *time.Timer
	audience audience
}

// New returns a Machine that lasts as long as ctx, whose cause users are shown.
func New(ctx context.Context, host *tmuxhost.Host) *Machine {
	return &Machine{
		ctx: ctx, host: host, files: transfer.NewAccount(host.Account()), turn: make(chan struct{}, 1), work: semaphore.NewWeighted(allWork), attention: attention.New(),
		waits: waits{looking: semaphore.NewWeighted(1)},
		open:  map[tmuxhost.Identity]*shared{}, attachments: map[*Attachment]struct{}{},
	}
}

// Sessions lists the sessions, from tmux itself.
func (m *Machine) Sessions(ctx context.Context) ([]tmuxhost.Session, error) {
	return working(m, func() ([]tmuxhost.Session, error) { return m.host.Sessions(ctx) })
}

// NewSession creates a session. That disturbs no writer, so it needs no control.
func (m *Machine) NewSession(ctx context.Context, name string, size projection.Size, program tmuxctl.Program) (tmuxhost.Session, error) {
	name, err := cleanName(name)
	if err != nil {
		return tmuxhost.Session{}, err
	}
	insist := size != projection.Size{}
	size.Cols, size.Rows = cmp.Or(size.Cols, 80), cmp.Or(size.Rows, 24)
	if err := size.Validate(); err != nil {
		return tmuxhost.Session{}, err
	}
	return working(m, func() (tmuxhost.Session, error) {
		session, err := m.host.NewSession(ctx, name, size.Cols, size.Rows, program)
		if err == nil && insist {
			m.host.Fit(ctx, session, size.Cols, size.Rows)
		}
		return session, err
	})
}

// Capture is a pane's text.
type Capture struct {
	Pane tmuxctl.PaneID `json:"pane"`
	Text string         `json:"text"`
}

// Capture returns the screen of a pane, or of a session's active pane, after up
// to history rows of scrollback.
func (m *Machine) Capture(ctx context.Context, name string, history int) (Capture, error) {
	return working(m, func() (Capture, error) {
		if history < 0 || history > maxHistory {
			return Capture{}, problem.New(problem.Invalid, "Ask for 0 to %d rows of history.", maxHistory)
		}
		target, rows, err := m.host.Capture(ctx, name, history)
		return Capture{target.Pane, strings.Join(append(rows, ""), "\n")}, err
	})
}

// share returns the session's projection, starting it for the first user. m.mu is held.
func (m *Machine) share(session tmuxhost.Identity) (*shared, error) {
	s := m.open[session]
	if s == nil && len(m.open) >= maxOpen {
		return nil, problem.New(problem.TooLarge, "A Machine can have tabs on %d sessions at once. Close some.", maxOpen)
	}
	if s == nil {
		s = m.start(session)
		m.open[session] = s
	}
	s.users++
	return s, nil
}

// unshare undoes share. m.mu is held.
func (m *Machine) unshare(s *shared) {
	if s.users--; s.users == 0 {
		s.idle.Reset(linger)
	}
}

func (m *Machine) start(session tmuxhost.Identity) *shared {
	ctx, end := context.WithCancelCause(m.ctx)
	running, retire := context.WithCancel(ctx)
	s := &shared{Session: projection.New(session.ID, tmuxhost.IsNative), ctx: ctx, retire: retire}
	s.UseMemory(&m.memory, session.Server)
	go m.relaySignals(session, s)
	forget := func() {
		if m.open[session] == s {
			delete(m.open, session)
		}
		s.retire()
	}
	s.idle = time.AfterFunc(linger, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if s.users == 0 {
			forget()
		}
	})

	go func() {
		control, err := working(m, func() (*tmuxhost.Control, error) { return m.host.Attach(running, session, s.Notify) })
		if err == nil {
			err = s.Run(running, control.Client)
		}
		_, explained := errors.AsType[*problem.Problem](err)
		lost := running.Err() == nil && !explained
		m.mu.Lock()
		forget()
		m.mu.Unlock()
		if control != nil {
			control.Detach()
			if lost {
				// How the client ended proves nothing about the session.
				err = m.host.Fate(ctx, session)
			}
		}
		end(err)
	}()
	return s
}
