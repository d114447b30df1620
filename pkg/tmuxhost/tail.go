package tmuxhost

import (
	"context"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

var errPaneReplaced = problem.New(problem.NotFound, "tmux has restarted on this Machine, so this pane is gone. List the sessions to see what exists.")

// Vitals describes the pane of that id, in whichever run of tmux.
func (h *Host) Vitals(ctx context.Context, pane tmuxctl.PaneID) (tmuxctl.Vitals, error) {
	return run(ctx, h, existingServer, tmuxctl.ReadVitals(pane))
}

// FindTail is [Host.Find] with the pane's [Host.Tail].
func (h *Host) FindTail(ctx context.Context, name string, history int) (Pane, tmuxctl.Tail, error) {
	pane, tail, err := findAndRead(ctx, h, name, func(pane tmuxctl.Where) tmuxctl.Command[tmuxctl.Tail] { return tmuxctl.ReadTail(pane, history) })
	if err == nil && (tail.PID != pane.run.PID || !tail.Started.Equal(pane.run.Started)) {
		err = errPaneReplaced
	}
	return pane, tail, err
}

// Tail reads the end of a pane, if server still names the run of tmux. Once the pane is gone, the problem is NotFound.
func (h *Host) Tail(ctx context.Context, server string, pane tmuxctl.PaneID, history int) (tmuxctl.Tail, error) {
	install, err := h.installed(ctx)
	if err != nil {
		return tmuxctl.Tail{}, err
	}
	tail, err := run(ctx, h, existingServer, tmuxctl.ReadTail(pane, history))
	if problem.Is(err, problem.TmuxFailed) {
		// A server that is losing its last session fails in several ways.
		if _, cause := h.Find(ctx, pane.String()); cause != nil {
			err = cause
		}
	}
	if err == nil && install.name(tail.Server) != server {
		err = errPaneReplaced
	}
	return tail, err
}
