package tmuxhost

import (
	"context"
	"fmt"
	"regexp"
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
	native := CountNative(state.Clients)
	sessions := make([]Session, len(state.Sessions))
	for i, s := range state.Sessions {
		sessions[i] = install.session(state.Server, s)
		sessions[i].Attached = native[s.ID]
	}
	return sessions, nil
}
