package projection

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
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

func (s *Session) panesWhere(matches func(*pane) bool) map[tmuxctl.PaneID]*pane {
	s.mu.Lock()
	defer s.mu.Unlock()
	panes := map[tmuxctl.PaneID]*pane{}
	for id, p := range s.panes {
		if matches(p) {
			panes[id] = p
		}
	}
	return panes
}

func (s *Session) isLive(p *pane) bool {
	return !p.paused && s.anyViewer(func(v *Viewer) bool { return v.live[p.ID] })
}

func (s *Session) isSeen(p *pane) bool {
	return s.anyViewer(func(v *Viewer) bool { return v.live[p.ID] && !v.hidden })
}
