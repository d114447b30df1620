package attention

import (
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// maxNotes bounds what is kept between censuses, which may be weeks apart. The oldest note goes first.
const maxNotes = 4096

// subject is a session, a window or a pane of one run of tmux.
type subject struct {
	server string
	id     any
}

// note is what went through this node since the last census. Its times are on this node's clock.
type note struct {
	typed, seen, resized, latest time.Time
	// sawFlag says that tmux's bell flag was up when the window was seen.
	sawFlag bool
	// alert came after seen.
	alert     *Mark
	alertPane tmuxctl.PaneID
}

func (t *Tracker) note(about subject, at time.Time, change func(*note)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, known := t.notes[about]
	if !known && len(t.notes) >= maxNotes {
		oldest, since := about, at
		for other, n := range t.notes {
			if !n.latest.After(since) {
				oldest, since = other, n.latest
			}
		}
		delete(t.notes, oldest)
	}
	change(&n)
	n.latest = at
	t.notes[about] = n
}

// Saw notes that a person looked at a window, on which tmux's bell flag may be up.
func (t *Tracker) Saw(server string, window tmuxctl.WindowID, flagged bool, at time.Time) {
	t.note(subject{server, window}, at, func(n *note) { n.seen, n.sawFlag, n.alert = at, flagged, nil })
}

// Typed notes keys, or any other order, for a window.
func (t *Tracker) Typed(server string, window tmuxctl.WindowID, at time.Time) {
	t.note(subject{server, window}, at, func(n *note) { n.typed, n.seen, n.alert = at, at, nil })
}

// Sent notes keys for a pane whose window is not known.
func (t *Tracker) Sent(server string, pane tmuxctl.PaneID, at time.Time) {
	t.note(subject{server, pane}, at, func(n *note) { n.typed, n.seen = at, at })
}

// Resized notes that a session's programs are about to redraw.
func (t *Tracker) Resized(server string, session tmuxctl.SessionID, at time.Time) {
	t.note(subject{server, session}, at, func(n *note) { n.resized = at })
}

// Alerted notes a bell or a notification in a pane's output.
func (t *Tracker) Alerted(server string, window tmuxctl.WindowID, pane tmuxctl.PaneID, alert Mark) {
	t.note(subject{server, window}, alert.At, func(n *note) {
		if alert.outranks(n.alert) {
			n.alert, n.alertPane = &alert, pane
		}
	})
}

// outranks keeps a notification's text from the bell that often follows it.
func (m Mark) outranks(standing *Mark) bool { return standing == nil || m.Reason == Notification }

// notesOn merges the notes on a window, its panes and its sessions.
func (t *Tracker) notesOn(id tmuxctl.WindowID, places []tmuxctl.Placed) note {
	n := t.notes[subject{t.server, id}]
	for _, p := range places {
		sent := t.notes[subject{t.server, p.Pane}].typed
		n.typed, n.seen = later(n.typed, sent), later(n.seen, sent)
		n.resized = later(n.resized, t.notes[subject{t.server, p.Session}].resized)
	}
	if n.alert != nil && n.seen.After(n.alert.At) {
		n.alert = nil
	}
	return n
}

// apply is the only way from this node's clock to the Machine's.
func (n note) apply(w *window, toMachine func(time.Time) time.Time) {
	if !n.resized.IsZero() {
		w.resized = later(w.resized, toMachine(n.resized))
	}
	if !n.typed.IsZero() {
		w.noteTyping(toMachine(n.typed))
	}
	if !n.seen.IsZero() {
		w.seen, w.alert, w.flagged = toMachine(n.seen), nil, w.flagged || n.sawFlag
	}
	if n.alert != nil && n.alert.outranks(w.alert) {
		w.alert = &Mark{n.alert.Reason, n.alert.Text, toMachine(n.alert.At).Truncate(time.Millisecond)}
		w.busiest = n.alertPane
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
