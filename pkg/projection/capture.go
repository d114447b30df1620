package projection

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// snapshotHistory is the scrollback in a snapshot. Being fixed, it keeps
	// attaching as fast with a long history as with none.
	snapshotHistory = 200
	// plainCaptures is how often a capture is tried before the pane is paused for it.
	plainCaptures = 2
)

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
