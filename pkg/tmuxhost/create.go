package tmuxhost

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// holdFor is how long a new session waits for its first tab, where tmux destroys unattached sessions.
const holdFor = 30 * time.Second

// NewSession creates a session, and a server for it if none runs.
func (h *Host) NewSession(ctx context.Context, name string, cols, rows int, program tmuxctl.Program) (Session, error) {
	install, state, err := h.survey(ctx)
	if err != nil && !noServer(err) {
		return Session{}, err
	}
	if program.Dir != "" {
		if program.Dir, err = h.directory(ctx, program.Dir); err != nil {
			return Session{}, err
		}
	}
	if err == nil {
		// If tmux has exited meanwhile, there is nothing to harm.
		if canCrash, _ := run(ctx, h, existingServer, tmuxctl.NewWindowCanCrash()); canCrash {
			return Session{}, problem.ErrManualSize
		}
	}
	created, err := change(ctx, h, install.name(state.Server), anyServer, tmuxctl.NewSession(name, cols, rows, program))
	if err == nil && created.Session.Fleeting && (program.Dir != "" || len(program.Command) > 0) {
		// A second try would run the command again.
		return Session{}, problem.New(problem.TmuxFailed,
			"tmux started the session and ended it at once, since destroy-unattached is on. Turn that option off to use sessions from scripts.")
	}
	if err == nil && created.Session.Fleeting {
		return h.newHeldSession(ctx, name, cols, rows)
	}
	return install.session(created.Server, created.Session), err
}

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

// Fit gives a new session the size that it was created with. Up to 3.3a, tmux
// takes another client's in its place. It must not attach: the session's command
// may end in that instant. If this fails, the session has ended or is usable as it is.
func (h *Host) Fit(ctx context.Context, session Session, cols, rows int) {
	if session.cols != cols || session.rows != rows {
		_, _ = change(ctx, h, session.Server, existingServer, tmuxctl.ResizeNew(tmuxctl.Target{Session: session.ID, Pane: session.Pane}, cols, rows))
	}
}

// directory returns the absolute path of a directory that the account can enter. A relative one starts at its home.
func (h *Host) directory(ctx context.Context, dir string) (string, error) {
	if strings.ContainsRune(dir, 0) {
		return "", problem.New(problem.Invalid, "A directory's name cannot hold a NUL byte. Leave it out.")
	}
	path := dir
	if dir == "~" {
		path = "~/"
	} else if !strings.HasPrefix(dir, "/") && !strings.HasPrefix(dir, "~/") {
		path = "~/" + dir
	}
	out, err := h.runShell(ctx, `cd `+pathWord(path)+` >/dev/null && printf %s "$PWD"`)
	if err != nil {
		// Looking changed nothing, however it ended.
		return "", problem.From(err)
	}
	if out.Status != 0 {
		return "", problem.New(problem.NotFound,
			"The Machine has no directory %.300q that this account can enter, so no session was created. A relative path starts at the account's home.", dir)
	}
	return string(out.Stdout), nil
}
