package tmuxctl

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Verb is one of the things that a user does to a session. The set is closed.
type Verb string

// The verbs that a caller may have to tell apart. [Action] lists them all.
const (
	SelectWindow Verb = "select_window"
	SelectPane   Verb = "select_pane"
	KillWindow   Verb = "kill_window"
	KillPane     Verb = "kill_pane"
)

// Action is a verb and its arguments.
//
// The verbs are new_window, rename_window, kill_window, select_window,
// next_window, previous_window, last_window, window_at, next_layout,
// split_right, split_down, zoom, kill_pane, select_pane, last_pane,
// resize_pane, rename_session and kill_session; and pane_ and resize_, each
// followed by left, right, up or down. There is none for the next pane: up to
// 3.3a, tmux's ".+" can pick one of another window, and then crashes.
type Action struct {
	Verb Verb
	Target
	Window WindowID
	// Windows are all the session's, which kill_session needs.
	Windows []Window
	// Name is for the renames, and Index for window_at.
	Name  string
	Index int
	// Cols and Rows are for resize_pane, which leaves one that is 0 alone.
	// Cells is for a resize in a direction.
	Cols, Rows, Cells int
}

// maxCells is the largest window that tmux allows.
const maxCells = 10000

// beside starts a pane where another's program is. tmux expands this once, so the
// path stays text, and for the session's active pane, whatever the command's target.
func beside(pane PaneID) string {
	ifThatPane := func(otherwise string) string {
		return "#{?#{==:#{pane_id}," + pane.String() + "},#{pane_current_path}," + otherwise + "}"
	}
	return "-c " + Quote(ifThatPane("#{W:#{P:"+ifThatPane("")+"}}"))
}

// Act carries out an action. tmux refuses a window or a pane that has left the session.
func Act(a Action) Command[None] {
	text, err := a.command()
	if err != nil {
		return Command[None]{invalid: err}
	}
	var steps []step
	for _, w := range a.Windows {
		if a.Verb == "kill_session" && w.KillCanCrash {
			// Without a size, this only unzooms.
			steps = append(steps, stepf("resize-pane -t %s", Quote(w.ID.String())))
		}
	}
	return effect(append(steps, step{text: text})...).notifying()
}

func (a Action) command() (string, error) {
	in := func(window string) string { return Quote(a.Session.String() + ":" + window) }
	pane, window := a.quoted(), in(a.Window.String())
	if text, found := map[Verb]string{
		"new_window":      "new-window " + beside(a.Pane) + " -t " + in(""),
		KillWindow:        "kill-window -t " + window,
		SelectWindow:      "select-window -t " + window,
		"next_window":     "next-window -t " + in(""),
		"previous_window": "previous-window -t " + in(""),
		"last_window":     "last-window -t " + in(""),
		"window_at":       "select-window -t " + in(fmt.Sprintf("=%d", max(a.Index, 0))),
		"next_layout":     "next-layout -t " + window,
		"split_right":     "split-window -h " + beside(a.Pane) + " -t " + pane,
		"split_down":      "split-window -v " + beside(a.Pane) + " -t " + pane,
		"zoom":            "resize-pane -Z -t " + pane,
		KillPane:          "kill-pane -t " + pane,
		SelectPane:        "select-pane -t " + pane,
		"last_pane":       "last-pane -t " + window,
		"kill_session":    "kill-session -t " + in(""),
	}[a.Verb]; found {
		return text, nil
	}
	if min(a.Cols, a.Rows, a.Cells) < 0 || max(a.Cols, a.Rows, a.Cells) > maxCells {
		return "", invalidError(fmt.Sprintf("a size is 1 to %d cells", maxCells))
	}

	kind, direction, _ := strings.Cut(string(a.Verb), "_")
	flag := directionFlags[direction]
	switch {
	case a.Verb == "rename_window":
		return rename("rename-window -t "+window, a.Name)
	case a.Verb == "rename_session":
		return rename("rename-session -t "+in(""), a.Name)
	case a.Verb == "resize_pane":
		return "resize-pane" + option("-x", a.Cols) + option("-y", a.Rows) + " -t " + pane, nil
	case kind == "pane" && flag != "":
		return "select-pane " + flag + " -t " + pane, nil
	case kind == "resize" && flag != "":
		return fmt.Sprintf("resize-pane %s -t %s %d", flag, pane, max(a.Cells, 1)), nil
	}
	return "", invalidError(fmt.Sprintf("%.40q is not a verb", a.Verb))
}

var directionFlags = map[string]string{"left": "-L", "right": "-R", "up": "-U", "down": "-D"}

func option(flag string, value int) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(" %s %d", flag, value)
}

func rename(command, name string) (string, error) {
	if name == "" {
		return "", invalidError("a name cannot be empty")
	}
	return command + " -- " + Quote(escapeFormat(name)), checkName(name)
}

func checkName(name string) error {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalidError("a name cannot hold control characters")
	}
	return nil
}
