package tmuxctl

import (
	"errors"
	"time"
)

// clock is the time on the server's host, which display-message gives through strftime.
type clock struct{ now time.Time }

func (c *clock) columns() []column { return []column{{"l:%s", &c.now}} }

var readClock = stepf("display-message -p %s", formatOf[clock]())

// Placed is a pane, with its window and a session that holds that.
type Placed struct {
	Session     SessionID
	SessionName string
	// Used is when the session was created, or a client last attached or sent it a key.
	// LastAttached is when one attached. Both count control clients' attaches, but not their commands.
	Used, LastAttached time.Time

	Window     WindowID
	Index      int
	WindowName string
	// Activity is when the window was created or selected, or any of its panes had output.
	Activity      time.Time
	Current, Bell bool

	Pane                PaneID
	Cols, Rows, History int
	Command             string
	Active              bool
}

func (p *Placed) columns() []column {
	return []column{
		{"session_id", &p.Session}, {"session_name", &p.SessionName}, {"session_activity", &p.Used}, {"session_last_attached", &p.LastAttached},
		{"window_id", &p.Window}, {"window_index", &p.Index}, {"window_name", &p.WindowName}, {"window_activity", &p.Activity},
		{"window_active", &p.Current}, {"window_bell_flag", &p.Bell},
		{"pane_id", &p.Pane}, {"pane_width", &p.Cols}, {"pane_height", &p.Rows}, {"history_size", &p.History},
		{"pane_current_command", &p.Command}, {"pane_active", &p.Active},
	}
}

// Census is the result of [TakeCensus]. tmux gives its times in whole seconds.
type Census struct {
	Server
	Now     time.Time
	Panes   []Placed
	Clients []Attached
}

// TakeCensus lists every pane of every session, in tmux's order. It is for a [Script] only.
func TakeCensus() Command[Census] {
	return Command[Census]{
		steps: []step{
			readServer,
			readClock,
			ifSessions("list-panes -a -F " + formatOf[Placed]()),
			ifSessions("list-clients -F " + formatOf[Attached]()),
		},
		decode: func(r reply) (Census, error) {
			server, err1 := parseOne[Server](r.steps[0])
			clock, err2 := parseOne[clock](r.steps[1])
			panes, err3 := parseAll[Placed](r.steps[2])
			clients, err4 := parseAll[Attached](r.steps[3])
			return Census{server, clock.now, panes, clients}, errors.Join(err1, err2, err3, err4)
		},
	}
}

// ifSessions guards a listing that fails on a server without sessions, where list-sessions prints nothing.
func ifSessions(listing string) step { return ifFormat("", "#{S:1}", listing, "list-sessions") }

// CaptureScreens returns the visible rows of each pane, and none for one that has gone. It is for a [Script] only.
func CaptureScreens(panes []Placed) Command[[][]string] {
	c := Command[[][]string]{decode: func(r reply) ([][]string, error) {
		for i, rows := range r.steps {
			// Further lines are a hook's.
			r.steps[i] = rows[:min(len(rows), panes[i].Rows)]
		}
		return r.steps, nil
	}}
	for _, p := range panes {
		// A failure inside if-shell does not stop the steps after it.
		c.steps = append(c.steps, stepf("if-shell -F 1 %s", Quote(Unaliased("capture-pane -p -t "+p.Pane.String()))))
	}
	return c
}
