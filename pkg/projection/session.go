// Package projection shows one tmux session's panes to many viewers, through one
// control client. It owns snapshots, live output, skipping, credit and the client's size.
// It must not know who may write, or how tmux or a viewer is reached.
//
// A viewer's picture of a pane is a snapshot and then every byte after it. Both
// are handed out under one lock, on the goroutine that reads tmux, so none is
// lost or doubled. That goroutine never waits for a viewer.
package projection

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// replyTimeout bounds one round of questions to tmux.
const replyTimeout = 30 * time.Second

var (
	errMoved  = errors.New("tmux moved the client to another session")
	errSilent = errors.New("tmux stopped answering")
)

// Session is one session's projection. Viewers may join before it runs.
type Session struct {
	id             tmuxctl.SessionID
	isNative       func(tmuxctl.Attached) bool
	wake           chan struct{}
	alerts, copies chan Signal
	memory         *Memory
	server         string
	// applied is the size that tmux has for our client. Only Run's goroutine touches it.
	applied Size

	mu      sync.Mutex
	client  *tmuxctl.Client // set by Run
	moved   bool
	state   tmuxctl.SessionState
	stale   bool // state must be read again
	panes   map[tmuxctl.PaneID]*pane
	viewers map[*Viewer]struct{}
	size    Size // what the writer wants
	waiters []chan struct{}
	keys    *Keys // replaced when they change, and nil until they are known
	// bindings holds the prefix table and the root table.
	bindings [2][]tmuxctl.Binding
	// bindingsRead says that both have been, at least once.
	bindingsRead bool
	// newcomers have had output, and are not described yet.
	newcomers map[tmuxctl.PaneID]*pane
	// lastOutput is the pane that tmux sent output for last.
	lastOutput tmuxctl.PaneID
	// spawn runs work that talks to tmux beside the rounds. Until Run has set it, nothing is paused.
	spawn func(work func(context.Context))
	link  link
	// typedInto is the pane that had input last, and typed when.
	typedInto *pane
	typed     time.Time
}

// New returns a projection that waits for [Session.Notify] and [Session.Run].
// isNative tells which other clients a resize must spare.
func New(id tmuxctl.SessionID, isNative func(tmuxctl.Attached) bool) *Session {
	return &Session{
		id: id, isNative: isNative, wake: make(chan struct{}, 1), stale: true,
		alerts: make(chan Signal, alertBacklog), copies: make(chan Signal, 1), memory: &Memory{},
		panes: map[tmuxctl.PaneID]*pane{}, newcomers: map[tmuxctl.PaneID]*pane{}, viewers: map[*Viewer]struct{}{},
	}
}

// Notify is the control client's handler.
func (s *Session) Notify(n tmuxctl.Notification) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch n := n.(type) {
	case tmuxctl.Output:
		if !s.moved {
			s.output(n)
		}
		return
	case tmuxctl.SessionChanged:
		s.moved = s.moved || n.Session != s.id
	case tmuxctl.LayoutChanged:
		// A size can change and change back before the next look, and the text is reflowed all the same.
		for cell := range n.Visible.Panes() {
			if p := s.panes[cell.Pane]; p != nil && p.cell != [2]int{cell.Cols, cell.Rows} {
				p.cell = [2]int{cell.Cols, cell.Rows}
				s.invalidate(p)
			}
		}
	}
	// Notifications are incomplete, so any of them means: ask again.
	s.askAgain()
}

func (s *Session) askAgain() {
	s.stale = true
	nudge(s.wake)
}

// Run keeps the viewers up to date until ctx or the client ends.
func (s *Session) Run(ctx context.Context, client *tmuxctl.Client) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	s.mu.Lock()
	s.client, s.spawn = client, func(work func(context.Context)) { go work(watching) }
	s.mu.Unlock()
	defer s.memorize()
	defer s.flushAll()
	go s.watch(watching, client)
	if err := s.open(ctx); err != nil {
		return err
	}
	for {
		if err := s.round(ctx); err != nil {
			return err
		}
		select {
		case <-s.wake:
		case <-s.nextPoll():
		case <-client.Done():
			return client.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Sync waits until tmux has run all that was sent before, the size is applied
// and every viewer with credit has the snapshots that it lacked.
func (s *Session) Sync(ctx context.Context) error {
	done := make(chan struct{})
	s.mu.Lock()
	s.waiters, s.stale = append(s.waiters, done), true
	s.mu.Unlock()
	nudge(s.wake)
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Session) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, replyTimeout, errSilent)
	defer cancel()
	s.mu.Lock()
	moved, stale, waiters := s.moved, s.stale, s.waiters
	s.stale, s.waiters = false, nil
	s.mu.Unlock()
	if moved {
		return errMoved
	}

	if stale {
		if err := s.describe(ctx); err != nil {
			return err
		}
	}
	if err := s.applySize(ctx); err != nil {
		return err
	}
	if err := s.captureWanted(ctx); err != nil {
		return err
	}
	for _, done := range waiters {
		close(done)
	}
	return s.auditDue(ctx)
}

// open asks at once for all that a first screen needs, so that it takes one round trip.
func (s *Session) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, replyTimeout, errSilent)
	defer cancel()
	s.mu.Lock()
	s.stale = false
	s.mu.Unlock()
	described, captured := make(chan error, 1), make(chan error, 1)
	err := errors.Join(s.startDescribing(ctx, described), s.captureActive(ctx, captured), s.ReadBindings(ctx))
	if err != nil {
		return err
	}
	return cmp.Or(await(ctx, described), await(ctx, captured))
}

func await(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Session) describe(ctx context.Context) error {
	described := make(chan error, 1)
	if err := s.startDescribing(ctx, described); err != nil {
		return err
	}
	return await(ctx, described)
}

func (s *Session) startDescribing(ctx context.Context, described chan<- error) error {
	s.mu.Lock()
	expected := maps.Clone(s.newcomers)
	// What tmux says now may be older than a request that comes meanwhile.
	keyboards := map[*pane]keyboard{}
	for _, p := range s.panes {
		keyboards[p] = p.filter.keyboard
	}
	s.mu.Unlock()
	asked := time.Now()
	return tmuxctl.Describe(s.id).Start(ctx, s.client, func(state tmuxctl.SessionState, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err = cmp.Or(err, checkFragility(state)); err == nil {
			s.link.note(time.Since(asked))
			s.takeState(state, expected, keyboards)
		}
		described <- err
	})
}

// takeState is given the newcomers and the keyboards as they were when tmux was asked.
func (s *Session) takeState(state tmuxctl.SessionState, expected map[tmuxctl.PaneID]*pane, keyboards map[*pane]keyboard) {
	s.state = state
	s.updateKeys()
	known := s.panes
	s.panes = make(map[tmuxctl.PaneID]*pane, len(state.Panes))
	for _, info := range state.Panes {
		p := cmp.Or(s.panes[info.ID], known[info.ID], s.newcomers[info.ID], &pane{})
		was := p.Pane
		p.Pane, s.panes[info.ID] = info, p
		if was.PID == 0 {
			s.recall(p)
		} else if was.PID != info.PID && !p.filter.keyboard.awaitsFront() {
			p.filter.keyboard = keyboard{}
		}
		if keyboards[p] == p.filter.keyboard {
			p.filter.keyboard.follow(info.Command)
		} else if p.filter.keyboard.asked() {
			s.askAgain()
		}
		s.announce(p)
		if was.Cols != info.Cols || was.Rows != info.Rows || was.PID != info.PID || was.Dead != info.Dead {
			// A respawn clears the pane in silence, and a program's last output can be lost.
			p.cell = [2]int{info.Cols, info.Rows}
			s.invalidate(p)
		}
	}
	maps.DeleteFunc(s.newcomers, func(id tmuxctl.PaneID, _ *pane) bool { return s.panes[id] != nil || expected[id] != nil })
	for v := range s.viewers {
		v.follow()
	}
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
