package tmuxhost

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Identity names a session for good. tmux's ids alone repeat after a restart.
type Identity struct {
	ID tmuxctl.SessionID `json:"id"`
	// Server is the boot id, process id and start time of one run of tmux.
	Server string `json:"server"`
}

// Session is one row of the chooser.
type Session struct {
	Identity
	Name       string         `json:"name"`
	Windows    int            `json:"windows"`
	Attached   int            `json:"attached"`
	Activity   time.Time      `json:"activity"`
	Command    string         `json:"command"`
	Pane       tmuxctl.PaneID `json:"pane"`
	cols, rows int
}

var serverShape = regexp.MustCompile(`^([\w-]{0,64}):([1-9]\d{0,8}):(\d{1,12})$`)

func (i *installation) name(server tmuxctl.Server) string {
	return fmt.Sprintf("%s:%d:%d", i.boot, server.PID, server.Started.Unix())
}

func parseServer(name string) (boot string, server tmuxctl.Server, err error) {
	match := serverShape.FindStringSubmatch(name)
	if match == nil {
		return "", server, problem.New(problem.Invalid, "The session's \"server\" is malformed. Take it from the session list.")
	}
	server.PID, _ = strconv.Atoi(match[2])
	started, _ := strconv.ParseInt(match[3], 10, 64)
	server.Started = time.Unix(started, 0)
	return match[1], server, nil
}

func (i *installation) session(server tmuxctl.Server, s tmuxctl.Session) Session {
	return Session{Identity: Identity{s.ID, i.name(server)}, Name: s.Name, Windows: s.Windows, Activity: s.Activity, Command: s.Command, Pane: s.Pane, cols: s.Cols, rows: s.Rows}
}

// survey also checks the running server, which can be older than the binary.
func (h *Host) survey(ctx context.Context) (*installation, tmuxctl.ServerState, error) {
	install, err := h.installed(ctx)
	if err != nil {
		return nil, tmuxctl.ServerState{}, err
	}
	state, err := run(ctx, h, existingServer, tmuxctl.Survey())
	if problem.Is(err, problem.TmuxFailed) || err == nil && !install.expects(state.Version) {
		// A server that was just exiting is gone by now, and a new one may be another tmux's.
		h.forgetInstallation()
		if install, err = h.installed(ctx); err != nil {
			return nil, tmuxctl.ServerState{}, err
		}
		state, err = run(ctx, h, existingServer, tmuxctl.Survey())
	}
	if problem.Is(err, problem.TmuxFailed) {
		state.Version, err = install.running, install.incompatible(install.complaint)
	}
	if !tmuxctl.Supports(state.Version) {
		err = problem.New(problem.TmuxTooOld, "The running tmux server is %s, and OwlMux needs %s or later. Restart it when its work is done.",
			state.Version, tmuxctl.OldestVersion)
	}
	if err == nil || noServer(err) {
		h.noteClients(state.Clients)
	}
	return install, state, err
}

// Sessions lists the sessions. It starts no server and attaches to nothing.
func (h *Host) Sessions(ctx context.Context) ([]Session, error) {
	install, state, err := h.survey(ctx)
	if err != nil && !noServer(err) {
		return nil, err
	}
	native := map[tmuxctl.SessionID]int{}
	for _, client := range state.Clients {
		if IsNative(client) {
			native[client.Session]++
		}
	}
	sessions := make([]Session, len(state.Sessions))
	for i, s := range state.Sessions {
		sessions[i] = install.session(state.Server, s)
		sessions[i].Attached = native[s.ID]
	}
	return sessions, nil
}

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

// Fit gives a new session the size that it was created with. Up to 3.3a, tmux
// takes another client's in its place. It must not attach: the session's command
// may end in that instant. If this fails, the session has ended or is usable as it is.
func (h *Host) Fit(ctx context.Context, session Session, cols, rows int) {
	if session.cols != cols || session.rows != rows {
		_, _ = change(ctx, h, session.Server, existingServer, tmuxctl.ResizeNew(tmuxctl.Target{Session: session.ID, Pane: session.Pane}, cols, rows))
	}
}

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
