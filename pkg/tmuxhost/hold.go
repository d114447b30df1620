package tmuxhost

import (
	"context"
	"errors"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// holdFor is how long a new session waits for its first tab, where tmux destroys unattached sessions.
const holdFor = 30 * time.Second

// newHeldSession creates a session with a client already attached, since
// destroy-unattached ends any other at once.
func (h *Host) newHeldSession(ctx context.Context, name string, cols, rows int) (Session, error) {
	install, state, err := h.survey(ctx)
	if err != nil && !noServer(err) {
		return Session{}, err
	}
	control, err := h.attach(ctx, install, h.gates.of(install.name(state.Server)), tmuxctl.CreateArgs(cols, rows), func(tmuxctl.Notification) {})
	var created tmuxctl.Created
	if err == nil {
		if created, err = tmuxctl.NameOwnSession(name).Do(ctx, control.Client); err != nil {
			control.Detach()
		}
	}
	if _, refused := errors.AsType[*tmuxctl.Error](err); refused || errors.Is(err, tmuxctl.ErrClosed) {
		return Session{}, problem.New(problem.TmuxFailed, "tmux did not keep the new session (%v). Try the same in tmux on the Machine.", err)
	}
	if err != nil {
		return Session{}, err
	}
	session := install.session(created.Server, created.Session)
	// The server may have started only now.
	control.gate = h.gates.of(session.Server)
	time.AfterFunc(holdFor, control.Detach)
	return session, nil
}
