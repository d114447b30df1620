package projection

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// glanceEvery is how late a change that tmux does not announce can show.
	glanceEvery = time.Second
	// pollEvery is the rest between looks at a session whose output tmux cannot safely send.
	pollEvery = 50 * time.Millisecond
)

var errBecameFragile = problem.New(problem.Detached,
	"remain-on-exit was turned on, with which tmux 3.2a can crash while it sends output. The session still runs. Reattach, and it is shown in a way that is safe.")

// watch has the session described again after a silent change.
func (s *Session) watch(ctx context.Context, client *tmuxctl.Client) {
	for last := ""; ; {
		select {
		case <-time.After(glanceEvery):
		case <-ctx.Done():
			return
		}
		s.lookAtShown(ctx)
		asked := time.Now()
		now, err := tmuxctl.Glance(s.id).Do(ctx, client)
		if err != nil {
			continue
		}
		s.mu.Lock()
		if s.link.note(time.Since(asked)); now != last {
			last = now
			s.askAgain()
		}
		s.mu.Unlock()
	}
}

// checkFragility refuses to go on with output that has become a danger.
func checkFragility(state tmuxctl.SessionState) error {
	if !state.Muted && slices.ContainsFunc(state.Panes, func(p tmuxctl.Pane) bool { return p.ExitCanCrash }) {
		return errBecameFragile
	}
	return nil
}

// nextPoll receives when the panes are due for another look, if they need any.
func (s *Session) nextPoll() <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.state.Muted || len(s.viewers) == 0 {
		return nil
	}
	return time.After(pollEvery)
}

// polls says that the pane is captured in every round, for the viewer's sake. s.mu is held.
func (v *Viewer) polls(pane tmuxctl.PaneID) bool { return v.s.state.Muted && v.live[pane] && !v.hidden }

// noteSnapshot takes a changed snapshot as the output that tmux did not send. s.mu is held.
func (s *Session) noteSnapshot(p *pane, snapshot drawing) {
	if !s.state.Muted && !p.paused {
		return
	}
	if frame := snapshot.whole().plain; !bytes.Equal(frame, p.polled) {
		p.polled = frame
		for v := range s.viewers {
			if v.hidden && v.live[p.ID] {
				v.withhold(p.ID, nil)
			} else {
				v.invalidate(p.ID)
			}
		}
	}
}
