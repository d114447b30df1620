package projection

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Request is a verb from a viewer. Without a window or a pane, it means the one that the viewer shows or the active one.
type Request struct {
	Verb                     tmuxctl.Verb
	Window                   *tmuxctl.WindowID
	Pane                     *tmuxctl.PaneID
	Name                     string
	Index, Cols, Rows, Cells int
}

// Detour returns the selection that must come before a verb, if any. tmux moves
// on from its current window, and a viewer may have turned to another as an observer.
func (v *Viewer) Detour(verb tmuxctl.Verb) (_ Request, needed bool) {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	moves := slices.Contains([]tmuxctl.Verb{"next_window", "previous_window", "last_window", "window_at"}, verb)
	return Request{Verb: tmuxctl.SelectWindow, Window: new(v.window)}, moves && v.window != v.current
}

// Act sends a verb, as [Viewer.Type] does keys.
func (v *Viewer) Act(ctx context.Context, r Request, refused func(error)) error {
	// What is active can change between asking the user and their answer.
	if r.Verb == tmuxctl.KillWindow && r.Window == nil || r.Verb == tmuxctl.KillPane && (r.Pane == nil || *r.Pane == ActivePane) {
		return problem.New(problem.Invalid, "Nothing was killed, because %s did not say which. Give the id.", r.Verb)
	}
	action, client, err := v.plan(r)
	if err != nil {
		return err
	}
	if r.Verb == "new_window" {
		canCrash, err := tmuxctl.NewWindowCanCrash().Do(ctx, client)
		if canCrash || err != nil {
			return cmp.Or(err, error(problem.ErrManualSize))
		}
	}
	if err := spareNarrowPanes(&action); err != nil {
		return err
	}
	err = tmuxctl.Act(action).Start(ctx, client, report(refused))
	if errors.Is(err, tmuxctl.ErrInvalid) {
		return problem.New(problem.Invalid, "Nothing was done: %v.", err)
	}
	return err
}

// plan fills in what a request leaves to the viewer's picture of the session.
func (v *Viewer) plan(r Request) (tmuxctl.Action, *tmuxctl.Client, error) {
	s := v.s
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.find(v.resolve(*cmp.Or(r.Pane, new(ActivePane))))
	if err != nil {
		return tmuxctl.Action{}, nil, err
	}
	action := tmuxctl.Action{
		Verb: r.Verb, Target: s.target(p.ID), Window: *cmp.Or(r.Window, &p.Window), Windows: s.state.Windows,
		Name: r.Name, Index: r.Index, Cols: r.Cols, Rows: r.Rows, Cells: r.Cells,
	}
	if r.Verb == "next_pane" {
		action.Verb, action.Pane = tmuxctl.SelectPane, s.afterActive(action.Window)
	}
	return action, s.client, nil
}

// afterActive is the pane that follows a window's active one. If there is no such window, tmux will know no such pane.
func (s *Session) afterActive(window tmuxctl.WindowID) tmuxctl.PaneID {
	panes := slices.DeleteFunc(slices.Clone(s.state.Panes), func(p tmuxctl.Pane) bool { return p.Window != window })
	if len(panes) == 0 {
		return ActivePane
	}
	return panes[(slices.IndexFunc(panes, func(p tmuxctl.Pane) bool { return p.Active })+1)%len(panes)].ID
}
