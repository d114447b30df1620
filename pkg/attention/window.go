package attention

import (
	"slices"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// minWork is how long after a person's last key output must go on, to be more than the answer to it.
	minWork = 3 * time.Second
	// minQuiet is the silence that ends work. A program that goes on by itself earns a longer one, up to maxQuiet.
	minQuiet = 5 * time.Second
	maxQuiet = 5 * time.Minute
	// shellRest is when a shell whose work has ended is just an idle shell again.
	shellRest = 12 * time.Hour
	// redrawTime is how long programs take to answer a resize.
	redrawTime = 2 * time.Second
	// tick is the resolution of tmux's times.
	tick = time.Second
)

// Reason is why a window needs a person.
type Reason string

// The reasons.
const (
	Bell         Reason = "bell"
	Notification Reason = "notification"
	Quiet        Reason = "quiet"
)

// Mark says that a window needs a person. Its reason and time tell it from any other of that window.
type Mark struct {
	Reason Reason    `json:"reason"`
	Text   string    `json:"text,omitempty"`
	At     time.Time `json:"at"`
}

// window is what the censuses have shown of one window. Its times are on the Machine's clock.
type window struct {
	// panes and screens are parallel, and were read together at readAt.
	panes   []tmuxctl.Placed
	screens []screen
	readAt  time.Time
	// busiest is the pane whose text changed last.
	busiest tmuxctl.PaneID

	// worked is the last output that changed the text. It is guessed from tmux's time until a change is seen.
	worked  time.Time
	guessed bool
	// typed and seen are when a person last did so, and resized is when programs were last made to redraw.
	typed, seen, resized time.Time
	patience             time.Duration

	// flagged says that tmux's bell flag, which does not count bells, has been accounted for.
	flagged bool
	alert   *Mark
}

func (w *window) activity() time.Time { return w.panes[0].Activity }

// isStale says that the screens must be read again. Output in the second of the last reading may have followed it.
func (w *window) isStale(panes []tmuxctl.Placed) bool {
	return w == nil || !panes[0].Activity.Before(w.readAt) || !sameShape(w.panes, panes)
}

func sameShape(a, b []tmuxctl.Placed) bool {
	return slices.EqualFunc(a, b, func(a, b tmuxctl.Placed) bool { return a.Pane == b.Pane && a.Cols == b.Cols && a.Rows == b.Rows })
}

// read takes in new screens. watched says that the last census was a moment ago.
func (w *window) read(now time.Time, panes []tmuxctl.Placed, screens []screen, watched bool) {
	activity, comparable := panes[0].Activity, sameShape(w.panes, panes)
	changed := -1
	for i := range screens {
		if comparable && screens[i].says != w.screens[i].says {
			changed = i
		}
	}
	switch {
	case !comparable && watched && w.panes != nil:
		w.resized = now
	case w.isRedraw(activity):
	case !comparable:
		w.worked, w.guessed = activity, true
		w.busiest = panes[max(0, slices.IndexFunc(panes, func(p tmuxctl.Placed) bool { return p.Active }))].Pane
	case changed >= 0:
		if w.isQuiet(w.readAt) || watched && w.isQuiet(activity) {
			w.patience = min(2*activity.Sub(w.worked), maxQuiet)
		}
		w.worked, w.guessed, w.busiest = activity, false, panes[changed].Pane
	case w.guessed && w.allScreens(func(s screen) bool { return s.shell }) && activity.After(w.activity()):
		// This prompt redraws itself, so tmux's time said nothing about work.
		w.worked = time.Time{}
	}
	w.screens = screens
}

func (w *window) isRedraw(output time.Time) bool {
	return !output.Before(w.resized.Add(-tick)) && !output.After(w.resized.Add(redrawTime))
}

func (w *window) allScreens(holds func(screen) bool) bool {
	return !slices.ContainsFunc(w.screens, func(s screen) bool { return !holds(s) })
}

// noteTyping also ends what was learnt of the program's pauses, since the keys may have started another.
func (w *window) noteTyping(at time.Time) {
	if at.After(w.typed) {
		w.typed, w.patience = at, 0
	}
}

// noteFlag follows tmux's bell flag.
func (w *window) noteFlag(flagged bool) {
	switch {
	case flagged && !w.flagged && w.alert == nil:
		w.alert = &Mark{Reason: Bell, At: w.activity()}
	case !flagged && w.flagged:
		// tmux has shown the window to a client.
		w.alert = nil
	}
	w.flagged = flagged
}

func (w *window) isQuiet(now time.Time) bool {
	silence := now.Sub(w.worked)
	return w.worked.Sub(w.typed) >= minWork && w.worked.Sub(w.seen) > tick && silence >= max(minQuiet, w.patience) &&
		!w.allScreens(func(s screen) bool { return s.unused || s.shell && silence > shellRest })
}

func (w *window) mark(now time.Time) *Mark {
	if w.alert == nil && w.isQuiet(now) {
		return &Mark{Reason: Quiet, At: w.worked}
	}
	return w.alert
}
