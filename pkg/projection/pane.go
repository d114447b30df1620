package projection

import (
	"context"
	"encoding/binary"
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/tmuxctl"
)

// The kinds of binary frame. After the kind comes the pane, as a uint32.
const (
	// FrameOutput then holds bytes.
	FrameOutput byte = 1
	// FrameSnapshot then holds columns and rows, each a uint16, and bytes.
	FrameSnapshot byte = 2

	frameHeader = 5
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
	// resuming says that the pane was paused, so that early holds output which is
	// newer than the coming snapshot.
	resuming bool
	early    []byte
	// polled is the last snapshot, while tmux sends no output.
	polled []byte

	bells, notifications *rate.Limiter
	// raised and copied wait to be announced.
	raised []heardSignal
	copied heardSignal
}

func startFrame(kind byte, id tmuxctl.PaneID, room int) []byte {
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, frameHeader+room), kind), uint32(id))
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
	frame := p.filter.feed(startFrame(FrameOutput, p.ID, len(data)), data, now)
	s.noteOutput(p, frame[frameHeader:], now)
	if p.admit(now); s.panes[p.ID] == p {
		s.announce(p)
	}
	if p.filter.keyboard.awaitsFront() {
		s.askAgain()
	}
	if len(frame) == frameHeader {
		return
	}
	for v := range s.viewers {
		v.offerOutput(p.ID, frame)
	}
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

func (s *Session) wanted() (panes []*pane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, p := range s.panes {
		for v := range s.viewers {
			if v.wants(id) || v.polls(id) {
				panes = append(panes, p)
				break
			}
		}
	}
	return panes
}

// capture sends p to doubtful if the snapshot could not be placed in the stream, and otherwise nil.
func (s *Session) capture(ctx context.Context, p *pane, pause bool, doubtful chan<- *pane) error {
	target := tmuxctl.Target{Session: s.id, Pane: p.ID}
	command := tmuxctl.Capture(target, snapshotHistory)
	if pause {
		if _, err := tmuxctl.Pause(p.ID).Do(ctx, s.client); err != nil {
			return err
		}
		command = tmuxctl.Resume(target, snapshotHistory)
	}
	s.mu.Lock()
	outputs := p.outputs
	p.resuming = pause
	if pause {
		p.filter, p.aligned = filter{unreported: unreported{keyboard: p.filter.keyboard}}, false
		s.invalidate(p)
	}
	s.mu.Unlock()

	return command.Start(ctx, s.client, func(snapshot tmuxctl.Snapshot, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		early := p.early
		p.resuming, p.early = false, nil
		switch {
		case err != nil:
			// The pane has left, or changed under a hook.
			s.askAgain()
		case !pause && s.inDoubt(p, outputs, &snapshot):
			doubtful <- p
			return
		default:
			s.show(p, &snapshot)
			s.forward(p, early)
		}
		doubtful <- nil
	})
}

// inDoubt reports whether output may have overtaken a snapshot that was asked for after so many outputs; see tmuxctl.Capture.
func (s *Session) inDoubt(p *pane, outputs int, snapshot *tmuxctl.Snapshot) bool {
	return p.outputs != outputs && (snapshot.Torn || s.lastOutput != p.ID)
}

func (s *Session) show(p *pane, snapshot *tmuxctl.Snapshot) {
	p.filter.align(snapshot.Pending, time.Now())
	p.filter.keyboard.alternate = snapshot.Alternate
	now := readPicture(snapshot)
	if s.noteScreen(p, now.Screen); p.filter.learnStyle(now) {
		s.invalidate(p)
	}
	p.audit.doubted = p.audit.doubted && s.isLive(p)
	painted := newDrawing(now, func(seen *picture) []byte {
		frame := startFrame(FrameSnapshot, p.ID, seen.Cols*seen.Rows)
		frame = binary.BigEndian.AppendUint16(frame, uint16(seen.Cols))
		frame = binary.BigEndian.AppendUint16(frame, uint16(seen.Rows))
		return paint(frame, seen, &p.filter.unreported, p.widths)
	})
	s.noteSnapshot(p, painted.whole())
	for v := range s.viewers {
		v.offerSnapshot(p.ID, painted)
	}
	if !p.widths.note(now) {
		s.doubt(p)
	}
}
