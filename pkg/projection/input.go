package projection

import (
	"context"
	"errors"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// These methods write to tmux without waiting for it, for a caller that has
// checked who may. If tmux refuses later, refused is called and must not block.

// Type sends keys to a pane.
func (s *Session) Type(ctx context.Context, id tmuxctl.PaneID, keys []byte, refused func(error)) error {
	return s.sendKeys(ctx, id, refused, func(target tmuxctl.Target) tmuxctl.Command[tmuxctl.None] { return tmuxctl.SendKeys(target, keys) })
}

func (s *Session) sendKeys(ctx context.Context, id tmuxctl.PaneID, refused func(error), send func(tmuxctl.Target) tmuxctl.Command[tmuxctl.None]) error {
	target, p, client, err := s.locate(id)
	if err == nil && p.InMode {
		err = tmuxctl.LeaveMode(target).Start(ctx, client, func(tmuxctl.None, error) {})
	}
	if err != nil {
		return err
	}
	return send(target).Start(ctx, client, report(refused))
}

// Paste pastes text into a pane.
func (s *Session) Paste(ctx context.Context, id tmuxctl.PaneID, text string, refused func(error)) error {
	target, _, client, err := s.locate(id)
	if err != nil {
		return err
	}
	err = tmuxctl.Paste(target, text).Start(ctx, client, func(pasted bool, err error) {
		if err == nil && !pasted {
			refused(problem.New(problem.TmuxFailed, "Nothing was pasted, because the pane's program has exited."))
		}
		report(refused)(tmuxctl.None{}, err)
	})
	if errors.Is(err, tmuxctl.ErrInvalid) {
		return problem.New(problem.Invalid, "Nothing was pasted: %v.", err)
	}
	return err
}

// locate refuses a pane of another session. tmux checks again, in case it moves meanwhile.
func (s *Session) locate(id tmuxctl.PaneID) (tmuxctl.Target, tmuxctl.Pane, *tmuxctl.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.panes[id]
	if p == nil || s.moved {
		return tmuxctl.Target{}, tmuxctl.Pane{}, nil, problem.New(problem.NotFound, "This session has no pane %s. It may just have closed.", id)
	}
	p.expectEcho()
	s.typedInto, s.typed = p, time.Now()
	return tmuxctl.Target{Session: s.id, Pane: id}, p.Pane, s.client, nil
}

// report leaves out a closed client, which ends the viewer with a better reason.
func report(refused func(error)) func(tmuxctl.None, error) {
	return func(_ tmuxctl.None, err error) {
		if failure, ok := errors.AsType[*tmuxctl.Error](err); ok {
			refused(problem.New(problem.TmuxFailed, "tmux refused that: %s.", failure.Message))
		}
	}
}
