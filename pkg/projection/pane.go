package projection

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// snapshotHistory is the scrollback in a snapshot. Being fixed, it keeps
	// attaching as fast with a long history as with none.
	snapshotHistory = 200
	// plainCaptures is how often a capture is tried before the pane is paused for it.
	plainCaptures = 2
)

// pane is guarded by its session's lock.
type pane struct {
	tmuxctl.Pane
	cell   [2]int // its size in the last layout
	filter filter

	audit  auditState
	widths widthTable

	// outputs counts its output notifications.
	outputs int
	// aligned says that the filter has seen output, and so the start of any half character.
	aligned bool
	batch   batch
	flow    flow
	// paused says that tmux has been told, or is about to be, to send none of its output. Whoever set it resumes the pane.
	paused bool
	// resuming says that early holds output which is newer than the coming snapshot.
	resuming bool
	early    []byte
	// polled is the last snapshot, while tmux sends no output.
	polled []byte

	bells, notifications *rate.Limiter
	// raised and copied wait to be announced.
	raised []heardSignal
	copied heardSignal
}

// find refuses a pane of another session. tmux checks again, in case it moves meanwhile. s.mu is held.
func (s *Session) find(id tmuxctl.PaneID) (*pane, error) {
	if p := s.panes[id]; p != nil && !s.moved {
		return p, nil
	}
	return nil, problem.New(problem.NotFound, "This session has no pane %s. It may just have closed.", id)
}

func (s *Session) target(id tmuxctl.PaneID) tmuxctl.Target {
	return tmuxctl.Target{Session: s.id, Pane: id}
}

func (s *Session) output(o tmuxctl.Output) {
	s.lastOutput = o.Pane
	p := s.panes[o.Pane]
	if p == nil {
		p = s.newcomer(o.Pane)
	}
	p.outputs++
	if p.resuming {
		p.early = append(p.early, o.Data...)
		return
	}
	s.forward(p, o.Data)
}

// newcomer returns a pane that speaks before tmux has described it, so that its first words count too.
func (s *Session) newcomer(id tmuxctl.PaneID) *pane {
	if s.newcomers[id] == nil {
		s.newcomers[id] = &pane{Pane: tmuxctl.Pane{ID: id}}
		s.askAgain()
	}
	return s.newcomers[id]
}

func (s *Session) forward(p *pane, data []byte) {
	if len(data) == 0 {
		return
	}
	now := time.Now()
	if p.filter.timedOut(now) || !p.aligned && p.filter.startsInsideCharacter(data) {
		s.invalidate(p)
	}
	p.aligned = true
	passed := p.batch.add(p.ID, func(frame []byte) []byte { return p.filter.feed(frame, data, now) })
	s.noteOutput(p, passed, now)
	s.meter(p, len(data), len(passed), now)
	if p.admit(now); s.panes[p.ID] == p {
		s.announce(p)
	}
	if p.filter.keyboard.awaitsFront() {
		s.askAgain()
	}
	s.release(p, now)
}

// invalidate stops the pane's output to every viewer until it has a new snapshot.
func (s *Session) invalidate(p *pane) {
	for v := range s.viewers {
		v.invalidate(p.ID)
	}
}

// captureWanted captures, in one round trip if it can, each pane that a viewer is waiting for.
func (s *Session) captureWanted(ctx context.Context) error {
	panes := s.wanted()
	for attempt := 0; len(panes) > 0; attempt++ {
		doubtful := make(chan *pane, len(panes))
		for _, p := range panes {
			if err := s.capture(ctx, p, attempt >= plainCaptures, doubtful); err != nil {
				return err
			}
		}
		var again []*pane
		for range panes {
			select {
			case p := <-doubtful:
				if p != nil {
					again = append(again, p)
				}
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		panes = again
	}
	return nil
}

func (s *Session) wanted() []*pane {
	return slices.Collect(maps.Values(s.panesWhere(func(p *pane) bool {
		return !p.paused && s.anyViewer(func(v *Viewer) bool { return v.wants(p.ID) || v.polls(p.ID) })
	})))
}

// capture sends p to doubtful if the snapshot could not be placed in the stream, and otherwise nil.
func (s *Session) capture(ctx context.Context, p *pane, pause bool, doubtful chan<- *pane) error {
	s.mu.Lock()
	id, outputs, skipping := p.ID, p.outputs, p.paused
	p.paused = skipping || pause
	s.mu.Unlock()
	if skipping {
		doubtful <- nil
		return nil
	}
	if pause {
		if err := s.pause(ctx, p, id); err != nil {
			return err
		}
		return s.resume(ctx, p, id, func() { doubtful <- nil })
	}
	return tmuxctl.Capture(s.target(id), snapshotHistory).Start(ctx, s.client, func(snapshot tmuxctl.Snapshot, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case err != nil:
			// The pane has left, or changed under a hook.
			s.askAgain()
		case !p.paused && s.inDoubt(p, outputs, &snapshot):
			doubtful <- p
			return
		default:
			s.show(p, readPicture(&snapshot))
		}
		doubtful <- nil
	})
}

// captureActive captures a pane before its id is known. What it cannot place is left to captureWanted.
func (s *Session) captureActive(ctx context.Context, captured chan<- error) error {
	return tmuxctl.Capture(tmuxctl.ActiveIn(s.id), snapshotHistory).Start(ctx, s.client, func(snapshot tmuxctl.Snapshot, err error) {
		defer close(captured)
		s.mu.Lock()
		defer s.mu.Unlock()
		if p := s.panes[snapshot.Pane]; err == nil && p != nil && !p.paused && !s.inDoubt(p, 0, &snapshot) {
			s.show(p, readPicture(&snapshot))
		}
	})
}

// pause returns once the pane's last output has come. The filter forgets what the unseen output may change.
func (s *Session) pause(ctx context.Context, p *pane, id tmuxctl.PaneID) error {
	_, err := tmuxctl.Pause(id).Do(ctx, s.client)
	s.mu.Lock()
	defer s.mu.Unlock()
	p.filter.forget()
	return err
}

// resume ends a pause with a snapshot for every viewer, and then calls done.
func (s *Session) resume(ctx context.Context, p *pane, id tmuxctl.PaneID, done func()) error {
	s.mu.Lock()
	p.resuming = true
	s.mu.Unlock()
	return tmuxctl.Resume(s.target(id), snapshotHistory).Start(ctx, s.client, func(snapshot tmuxctl.Snapshot, err error) {
		defer done()
		s.mu.Lock()
		defer s.mu.Unlock()
		early := p.early
		p.paused, p.resuming, p.early, p.polled, p.aligned = false, false, nil, nil, false
		p.filter.forget()
		if s.invalidate(p); err != nil {
			s.askAgain()
			return
		}
		s.show(p, readPicture(&snapshot))
		s.forward(p, early)
	})
}

// inDoubt reports whether output may have overtaken a snapshot that was asked for after so many outputs; see tmuxctl.Capture.
func (s *Session) inDoubt(p *pane, outputs int, snapshot *tmuxctl.Snapshot) bool {
	return p.outputs != outputs && (snapshot.Torn || s.lastOutput != p.ID)
}

func (s *Session) show(p *pane, now *picture) {
	s.flush(p)
	p.filter.align(now.Pending, time.Now())
	p.filter.keyboard.alternate = now.Alternate
	if s.noteScreen(p, now.Screen); p.filter.learnStyle(now) {
		s.invalidate(p)
	}
	p.audit.doubted = p.audit.doubted && s.isLive(p)
	if s.paint(p, now); !p.widths.note(now) {
		s.doubt(p)
	}
}

// paint offers a snapshot to the viewers that lack one.
func (s *Session) paint(p *pane, now *picture) {
	painted := newDrawing(now, func(seen *picture) []byte {
		frame := startFrame(FrameSnapshot, p.ID, seen.Cols*seen.Rows)
		frame = binary.BigEndian.AppendUint16(frame, uint16(seen.Cols))
		frame = binary.BigEndian.AppendUint16(frame, uint16(seen.Rows))
		return paint(frame, seen, &p.filter.unreported, p.widths)
	})
	s.noteSnapshot(p, painted)
	for v := range s.viewers {
		v.offerSnapshot(p.ID, painted)
	}
}
