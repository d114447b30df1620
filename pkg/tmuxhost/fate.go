package tmuxhost

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

var (
	errEnded    = problem.New(problem.Ended, "This session has ended. Choose another, or create a new one.")
	errReplaced = problem.New(problem.Replaced, "tmux has restarted on this Machine, so this session is gone. Choose another, or create a new one.")
	errDetached = problem.New(problem.Detached, "tmux detached OwlMux from this session, which is still running. Reattach to go on.")
)

// Fate asks the Machine what became of a session that we are not attached to.
func (h *Host) Fate(ctx context.Context, session Identity) error {
	boot, server, err := parseServer(session.Server)
	if err != nil {
		return err
	}
	install, state, err := h.survey(ctx)
	switch {
	case err != nil && !noServer(err):
		return err
	case err != nil && boot != install.boot, errors.Is(err, errStaleSocket):
		return errEnded
	case err != nil:
		return h.fateWithoutSocket(ctx, install, server.PID)
	case install.name(state.Server) != session.Server:
		return errReplaced
	case slices.ContainsFunc(state.Sessions, func(s tmuxctl.Session) bool { return s.ID == session.ID }):
		return errDetached
	}
	return errEnded
}

// fateWithoutSocket looks for the process, since a cleaner of /tmp can remove a live server's socket.
func (h *Host) fateWithoutSocket(ctx context.Context, install *installation, pid int) error {
	out, err := h.runShell(ctx, fmt.Sprintf("kill -0 %d", pid))
	if err != nil {
		return err
	}
	if out.Status != 0 {
		return errEnded
	}
	return problem.New(problem.Unreachable, "tmux's socket %s is gone, but process %d still runs. If that is tmux, `kill -USR1 %[2]d` brings the socket back.",
		install.socket, pid)
}
