package tmuxctl

import (
	"errors"
	"fmt"
	"strings"
)

// Screen is the state of a pane's terminal, apart from its cells.
type Screen struct {
	Pane       PaneID
	Cols, Rows int
	// CursorX equals Cols while a wrap is pending. CursorY ignores origin mode.
	CursorX, CursorY        int
	ScrollTop, ScrollBottom int
	TabStops                []int
	// A history that reaches its limit loses its oldest tenth.
	HistoryRows, HistoryLimit int

	// Alternate says that the alternate screen shows. SavedX and SavedY are the
	// main screen's cursor, or past the screen when none was saved.
	Alternate      bool
	SavedX, SavedY int

	CursorVisible, Wrap, Origin, Insert            bool
	ApplicationKeypad, ApplicationCursor           bool
	MouseStandard, MouseButton, MouseAll, MouseSGR bool

	// CursorShape is "default", "block", "underline" or "bar", and empty before 3.6.
	CursorShape  string
	CursorBlinks bool
}

func (s *Screen) columns() []column {
	return []column{
		{"pane_id", &s.Pane}, {"pane_width", &s.Cols}, {"pane_height", &s.Rows}, {"cursor_x", &s.CursorX}, {"cursor_y", &s.CursorY},
		{"scroll_region_upper", &s.ScrollTop}, {"scroll_region_lower", &s.ScrollBottom}, {"pane_tabs", &s.TabStops},
		{"alternate_on", &s.Alternate}, {"alternate_saved_x", &s.SavedX}, {"alternate_saved_y", &s.SavedY},
		{"cursor_flag", &s.CursorVisible}, {"wrap_flag", &s.Wrap}, {"origin_flag", &s.Origin}, {"insert_flag", &s.Insert},
		{"keypad_flag", &s.ApplicationKeypad}, {"keypad_cursor_flag", &s.ApplicationCursor},
		{"mouse_standard_flag", &s.MouseStandard}, {"mouse_button_flag", &s.MouseButton},
		{"mouse_all_flag", &s.MouseAll}, {"mouse_sgr_flag", &s.MouseSGR},
		{"history_size", &s.HistoryRows}, {"history_limit", &s.HistoryLimit},
		{"cursor_shape", &s.CursorShape}, {"cursor_blinking", &s.CursorBlinks},
	}
}

// Dialect is what decides how a tmux lays out and reports cells.
type Dialect struct {
	Version string
	// NarrowSelector says that U+FE0F is set not to widen the character before it.
	NarrowSelector bool
}

// AtLeast reports whether tmux is of that release or a later one.
func (d Dialect) AtLeast(major, minor int) bool { return atLeast(d.Version, major, minor, "") }

func (d *Dialect) columns() []column {
	return []column{{"version", &d.Version}, {"==:0,#{variation-selector-always-wide}", &d.NarrowSelector}}
}

// Look returns a pane's [Screen], which "send-keys -R" and "clear-history" change in silence.
func Look(t Target) Command[Screen] {
	return Command[Screen]{
		steps:  []step{listPane(t, formatOf[Screen]())},
		decode: func(r reply) (Screen, error) { return parseOne[Screen](r.steps[0]) },
	}
}

// Snapshot is a pane at one instant.
//
// The style carries from row to row: through History into Visible, and separately through Hidden.
type Snapshot struct {
	Screen
	Dialect
	History []Row
	Visible []Row
	// Hidden is the main screen while the alternate one shows.
	Hidden []Row
	// Pending is an escape sequence that the program has not finished.
	Pending []byte
	// Torn says that a hook let programs run while the snapshot was taken.
	Torn bool
}

// Capture takes a snapshot with up to history rows of scrollback.
//
// While only one pane is busy, its [Output] before the reply is in the snapshot
// and its Output after the reply is not. But tmux holds a reply behind all
// earlier output, and meanwhile serves panes in turn. So if this pane had
// Output and then another pane did, some of it may be newer than the snapshot.
// [Pause] and [Resume] settle that.
func Capture(t Where, history int) Command[Snapshot] {
	target := t.quoted()
	return Command[Snapshot]{
		steps: []step{
			captureStep(t, fmt.Sprintf("-e -N -S -%d", history)),
			captureStep(t, "-e -N -a -q"),
			captureStep(t, "-P -C"),
			stepf("display-message -p -t %s %s", target, formatOf[Screen]()),
			stepf("display-message -p -t %s %s", target, formatOf[Dialect]()),
			captureStep(t, fmt.Sprintf("-J -S -%d", history)),
			captureStep(t, "-J -a -q"),
		},
		decode: decodeSnapshot,
	}
}

// Glimpse is a [Capture] of the screen alone, in under half the bytes: no history, wraps, hidden
// screen or unfinished sequence. Blanks at the end of a row lose their style unless padded.
func Glimpse(t Target, padded bool) Command[Snapshot] {
	flags := "-e"
	if padded {
		flags += " -N"
	}
	full := Capture(t, 0).steps
	return Command[Snapshot]{
		steps: []step{captureStep(t, flags), full[3], full[4]},
		decode: func(r reply) (Snapshot, error) {
			r.steps = [][]string{r.steps[0], nil, nil, r.steps[1], r.steps[2], nil, nil}
			return decodeSnapshot(r)
		},
	}
}

// Ping does nothing. Its reply comes behind all the output before it.
func Ping() Command[None] { return effect(printMarker("ping")) }

// Pause stops the pane's [Output] to this client, and drops what tmux had
// queued. The program runs on.
func Pause(pane PaneID) Command[None] { return effect(flowStep(pane, "pause")) }

// Resume ends a [Pause] and takes a snapshot in the same instant. All of the
// pane's [Output] since Pause's reply is newer than the snapshot.
func Resume(t Target, history int) Command[Snapshot] {
	c := Capture(t, history)
	c.steps = append([]step{flowStep(t.Pane, "continue")}, c.steps...)
	c.decode = func(r reply) (Snapshot, error) {
		r.steps = r.steps[1:]
		return decodeSnapshot(r)
	}
	return c
}

// CaptureText returns the pane's rows as plain text, after up to history rows of scrollback.
func CaptureText(t Where, history int) Command[[]string] {
	return Command[[]string]{
		steps: []step{
			captureStep(t, fmt.Sprintf("-S -%d", history)),
			stepf("display-message -p -t %s %s", t.quoted(), formatOf[extent]()),
		},
		decode: func(r reply) ([]string, error) {
			// Further lines are a hook's.
			size, err := parseOne[extent](r.steps[1])
			rows := size.rows + min(history, size.history)
			return r.steps[0][:min(max(rows, 0), len(r.steps[0]))], err
		},
	}
}

type extent struct{ rows, history int }

func (e *extent) columns() []column {
	return []column{{"pane_height", &e.rows}, {"history_size", &e.history}}
}

func flowStep(pane PaneID, state string) step {
	return stepf("refresh-client -A %s", Quote(pane.String()+":"+state))
}

func captureStep(t Where, flags string) step {
	return step{text: "capture-pane -p " + flags + " -t " + t.quoted(), verbatim: true}
}

func decodeSnapshot(r reply) (Snapshot, error) {
	screen, err1 := parseOne[Screen](r.steps[3])
	dialect, err2 := parseOne[Dialect](r.steps[4])
	if err := errors.Join(err1, err2); err != nil {
		return Snapshot{}, err
	}
	rows := findWraps(r.steps[0], r.steps[5], screen.Cols)
	if screen.Rows < 1 || screen.Rows > len(rows) {
		return Snapshot{}, &Error{"the pane changed size while it was captured"}
	}
	split := len(rows) - screen.Rows
	snapshot := Snapshot{
		Screen:  screen,
		Dialect: dialect,
		History: rows[:split],
		Visible: rows[split:],
		Pending: unescape([]byte(strings.Join(r.steps[2], ""))),
		Torn:    r.interrupted,
	}
	if screen.Alternate {
		snapshot.Hidden = findWraps(r.steps[1], r.steps[6], screen.Cols)
	}
	return snapshot, nil
}
