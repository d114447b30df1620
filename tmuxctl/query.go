package tmuxctl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Server describes one run of a tmux server. PID and Started together tell it
// from other runs within one boot.
type Server struct {
	Version string
	PID     int
	Started time.Time
}

func (s *Server) columns() []column {
	return []column{{"version", &s.Version}, {"pid", &s.PID}, {"start_time", &s.Started}}
}

var readServer = stepf("display-message -p %s", formatOf[Server]())

// Session describes a session. The fields from Pane on are those of its active pane.
type Session struct {
	ID              SessionID
	Name            string
	Windows         int
	Cols, Rows      int // of the current window
	Activity        time.Time
	Prefix, Prefix2 string
	RepeatMS        int
	// Fleeting says that tmux destroys the session whenever it has no client.
	Fleeting           bool
	Pane               PaneID
	Command            string
	Dead, Synchronized bool
}

func (s *Session) columns() []column {
	return []column{
		{"session_id", &s.ID}, {"session_name", &s.Name}, {"session_windows", &s.Windows},
		{"window_activity", &s.Activity}, {"pane_id", &s.Pane}, {"pane_current_command", &s.Command},
		{"window_width", &s.Cols}, {"window_height", &s.Rows}, {"pane_dead", &s.Dead}, {"pane_synchronized", &s.Synchronized},
		{"prefix", &s.Prefix}, {"prefix2", &s.Prefix2}, {"repeat-time", &s.RepeatMS},
		{"m/r:^(1|on|keep-group)$,#{destroy-unattached}", &s.Fleeting},
	}
}

// Window describes a window of a session.
type Window struct {
	ID                   WindowID
	Index                int
	Name                 string
	Cols, Rows           int
	Active, Bell, Zoomed bool
	// Layout is what shows, for [ParseLayout].
	Layout, UnzoomedLayout string
	// NarrowCanCrash says that tmux may crash when it rewraps a wide character in a pane that was one column wide.
	NarrowCanCrash bool
	// KillCanCrash says that tmux crashes if the window's session is killed. 3.4 does while it is zoomed.
	KillCanCrash bool
}

func (w *Window) columns() []column {
	return []column{
		{"window_id", &w.ID}, {"window_index", &w.Index}, {"window_name", &w.Name},
		{"window_width", &w.Cols}, {"window_height", &w.Rows},
		{"window_active", &w.Active}, {"window_bell_flag", &w.Bell}, {"window_zoomed_flag", &w.Zoomed},
		{"window_visible_layout", &w.Layout}, {"window_layout", &w.UnzoomedLayout}, {"<:#{version},3.6", &w.NarrowCanCrash}, {"&&:#{==:#{version},3.4},#{window_zoomed_flag}", &w.KillCanCrash},
	}
}

// Pane describes a pane and its place in its window.
type Pane struct {
	ID                   PaneID
	Window               WindowID
	X, Y, Cols, Rows     int
	PID                  int
	Command              string
	Active, Dead, InMode bool
	// ExitCanCrash says that tmux may crash if the pane's program exits while a
	// control client is attached. 3.2a does, with remain-on-exit and output still queued.
	ExitCanCrash bool
}

const exitCanCrash = "&&:#{==:#{version},3.2a},#{!=:#{remain-on-exit},off}"

func (p *Pane) columns() []column {
	return []column{
		{"pane_id", &p.ID}, {"window_id", &p.Window},
		{"pane_left", &p.X}, {"pane_top", &p.Y}, {"pane_width", &p.Cols}, {"pane_height", &p.Rows},
		{"pane_pid", &p.PID}, {"pane_current_command", &p.Command},
		{"pane_active", &p.Active}, {"pane_dead", &p.Dead}, {"pane_in_mode", &p.InMode}, {exitCanCrash, &p.ExitCanCrash},
	}
}

// Attached describes a client that is attached to a session.
type Attached struct {
	Session SessionID
	// Windows are that session's. Other sessions can share them.
	Windows []WindowID
	// Term is the client's TERM. A control client has no use for one, so it can
	// label itself with it.
	Term string
}

func (a *Attached) columns() []column {
	return []column{{"session_id", &a.Session}, {"W:#{window_id} ", &a.Windows}, {"client_termname", &a.Term}}
}

// ServerState is the result of [Survey].
type ServerState struct {
	Server
	Sessions []Session
	Clients  []Attached
}

// Survey lists the server's sessions and attached clients.
func Survey() Command[ServerState] {
	return Command[ServerState]{
		steps: []step{
			readServer,
			stepf("list-sessions -F %s", formatOf[Session]()),
			ifSessions("list-clients -F " + formatOf[Attached]()),
		},
		decode: func(r reply) (ServerState, error) {
			server, err1 := parseOne[Server](r.steps[0])
			sessions, err2 := parseAll[Session](r.steps[1])
			clients, err3 := parseAll[Attached](r.steps[2])
			return ServerState{server, sessions, clients}, errors.Join(err1, err2, err3)
		},
	}
}

// SessionState is the result of [Describe].
type SessionState struct {
	Session Session
	Windows []Window
	Panes   []Pane
	Clients []Attached
	// Muted says that this client gets no [Output]; see [AttachArgs].
	Muted bool
}

type ownClient struct{ muted bool }

func (c *ownClient) columns() []column { return []column{{"m:*no-output*,#{client_flags}", &c.muted}} }

// Describe lists one session's windows and panes, and the clients that have any
// of those windows: its own, and those of grouped or linked sessions.
func Describe(id SessionID) Command[SessionState] {
	target := id.quoted()
	return Command[SessionState]{
		steps: []step{
			stepf("list-windows -t %s -F %s", target, formatOf[Window]()),
			stepf("list-panes -s -t %s -F %s", target, formatOf[Pane]()),
			stepf("list-clients -F %s", formatOf[Attached]()),
			stepf("display-message -p -t %s %s", target, formatOf[Session]()),
			stepf("display-message -p %s", formatOf[ownClient]()),
		},
		decode: func(r reply) (SessionState, error) {
			windows, err1 := parseAll[Window](r.steps[0])
			panes, err2 := parseAll[Pane](r.steps[1])
			clients, err3 := parseAll[Attached](r.steps[2])
			clients = slices.DeleteFunc(clients, func(c Attached) bool {
				return !slices.ContainsFunc(windows, func(w Window) bool { return slices.Contains(c.Windows, w.ID) })
			})
			session, err4 := parseOne[Session](r.steps[3])
			own, err5 := parseOne[ownClient](r.steps[4])
			return SessionState{session, windows, panes, clients, own.muted}, errors.Join(err1, err2, err3, err4, err5)
		},
	}
}

// Locate describes one of the sessions that hold a pane, as if that were its active pane.
func Locate(id PaneID) Command[Session] {
	return Command[Session]{
		steps: []step{stepf("list-panes -t %s -F %s", id.quoted(), formatOf[Session]())},
		decode: func(r reply) (Session, error) {
			neighbours, err := parseAll[Session](r.steps[0])
			if err != nil {
				return Session{}, err
			}
			i := slices.IndexFunc(neighbours, func(s Session) bool { return s.Pane == id })
			if i < 0 {
				return Session{}, &Error{fmt.Sprintf("can't find pane: %s", id)}
			}
			return neighbours[i], nil
		},
	}
}

// Glance returns text that changes with what tmux changes in silence: a pane's
// process, command, death and remain-on-exit, a window's bell and the prefix.
//
// A subscription would say the same unasked, but up to 3.6 its timer crashes
// tmux if it fires between the end of the session and the client's exit.
func Glance(id SessionID) Command[string] {
	const format = "#{pane_pid} #{pane_dead} #{window_bell_flag} #{remain-on-exit} #{prefix} #{prefix2} #{s/[\001-\037]/?/:pane_current_command}"
	return Command[string]{
		steps:  []step{stepf("list-panes -s -t %s -F %s", id.quoted(), Quote(format))},
		decode: func(r reply) (string, error) { return strings.Join(r.steps[0], "\n"), nil },
	}
}
