package projection

import (
	"context"
	"errors"
	"math"
	"time"
	"unicode/utf8"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// ActivePane stands for the active pane of the window that a viewer shows.
const ActivePane tmuxctl.PaneID = math.MaxUint32

// These methods write to tmux without waiting for it, for a caller that has
// checked who may. If tmux refuses later, refused is called and must not block.

// Type sends keys to a pane.
func (v *Viewer) Type(ctx context.Context, id tmuxctl.PaneID, keys []byte, refused func(error)) error {
	to, err := v.typeInto(id)
	if err != nil {
		return err
	}
	return to.send(ctx, tmuxctl.SendKeys(to.target, keys), refused)
}

// Press sends a key in the form that the pane's program asked for.
func (v *Viewer) Press(ctx context.Context, id tmuxctl.PaneID, key Key, refused func(error)) error {
	if key.Code < 1 || key.Code > utf8.MaxRune || key.Modifiers < 1 || key.Modifiers > maxModifiers || len(key.Plain) > maxPlain {
		return problem.New(problem.Invalid, "That key was not sent. Give a character's code, modifiers from 1 to %d, and up to %d plain bytes.", maxModifiers, maxPlain)
	}
	to, err := v.typeInto(id)
	if err != nil {
		return err
	}
	return to.send(ctx, tmuxctl.SendKey(to.target, to.keyboard.choice(key)), refused)
}

// Paste pastes text into a pane.
func (v *Viewer) Paste(ctx context.Context, id tmuxctl.PaneID, text string, refused func(error)) error {
	to, err := v.typeInto(id)
	if err != nil {
		return err
	}
	err = tmuxctl.Paste(to.target, text).Start(ctx, to.client, func(pasted bool, err error) {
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

// recipient is a pane as it was when input for it came.
type recipient struct {
	client   *tmuxctl.Client
	target   tmuxctl.Target
	inMode   bool
	keyboard keyboard
}

// typeInto finds the pane for some input, and clears the way for its echo.
func (v *Viewer) typeInto(id tmuxctl.PaneID) (recipient, error) {
	s := v.s
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.find(v.resolve(id))
	if err != nil {
		return recipient{}, err
	}
	p.expectEcho()
	s.typedInto, s.typed = p, time.Now()
	return recipient{s.client, s.target(p.ID), p.InMode, p.filter.keyboard}, nil
}

func (to recipient) send(ctx context.Context, keys tmuxctl.Command[tmuxctl.None], refused func(error)) error {
	if to.inMode {
		if err := tmuxctl.LeaveMode(to.target).Start(ctx, to.client, func(tmuxctl.None, error) {}); err != nil {
			return err
		}
	}
	return keys.Start(ctx, to.client, report(refused))
}

// resolve turns [ActivePane] into a pane's own id. s.mu is held.
func (v *Viewer) resolve(id tmuxctl.PaneID) tmuxctl.PaneID {
	if id == ActivePane && v.layout != nil {
		for _, p := range v.layout.Panes {
			if p.Active {
				return p.ID
			}
		}
	}
	return id
}

// report leaves out a closed client, which ends the viewer with a better reason.
func report(refused func(error)) func(tmuxctl.None, error) {
	return func(_ tmuxctl.None, err error) {
		if failure, ok := errors.AsType[*tmuxctl.Error](err); ok {
			refused(problem.New(problem.TmuxFailed, "tmux refused that: %s.", failure.Message))
		}
	}
}
