// Package attention decides which of a Machine's windows need a person: after a
// bell, a notification, or work that has gone quiet. It is fed censuses of tmux
// and notes of what people did. It must not reach tmux, or read a clock.
//
// The first census is enough for a verdict, from tmux's own times. Later ones
// add what the screens say, which tells work from a redraw.
package attention

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// watchedGap is the longest time between censuses in which little can have been missed.
const watchedGap = 30 * time.Second

// Reading is one look at a Machine.
type Reading struct {
	tmuxctl.Census
	// Run names the run of tmux.
	Run string
	// Asked is on this node's clock, and comes before Now on the Machine's.
	Asked time.Time
	// Native counts the clients of each session that are people's, and not OwlMux's.
	Native map[tmuxctl.SessionID]int
	// Screens has the panes that [Tracker.Stale] named.
	Screens map[tmuxctl.PaneID][]string
}

// Tracker is one Machine's memory. Any goroutine may use it, but only one may feed it readings.
type Tracker struct {
	mu      sync.Mutex
	notes   map[subject]note
	server  string
	last    Reading
	places  map[tmuxctl.WindowID][]tmuxctl.Placed
	windows map[tmuxctl.WindowID]*window
}

// New returns a tracker that has seen nothing.
func New() *Tracker { return &Tracker{notes: map[subject]note{}} }

// byWindow groups the panes. A window that is linked more than once lists its panes each time.
func byWindow(panes []tmuxctl.Placed) map[tmuxctl.WindowID][]tmuxctl.Placed {
	windows := map[tmuxctl.WindowID][]tmuxctl.Placed{}
	for _, p := range panes {
		windows[p.Window] = append(windows[p.Window], p)
	}
	return windows
}

func firstLink(places []tmuxctl.Placed) []tmuxctl.Placed {
	if again := slices.IndexFunc(places[1:], func(p tmuxctl.Placed) bool { return p.Pane == places[0].Pane }); again >= 0 {
		return places[:1+again]
	}
	return places
}

// Stale returns the panes whose screens the reading needs.
func (t *Tracker) Stale(r Reading) (stale []tmuxctl.Placed) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, places := range byWindow(r.Panes) {
		if panes := firstLink(places); r.Run != t.server || t.windows[id].isStale(panes) {
			stale = append(stale, panes...)
		}
	}
	return stale
}

// Update takes in a reading.
func (t *Tracker) Update(r Reading) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.Run != t.server {
		t.server, t.last, t.places, t.windows = r.Run, Reading{}, nil, nil
	}
	places := byWindow(r.Panes)
	windows := make(map[tmuxctl.WindowID]*window, len(places))
	for id, its := range places {
		windows[id] = t.updateWindow(r, id, its)
	}
	r.Screens = nil
	t.last, t.places, t.windows = r, places, windows
	t.dropSpentNotes()
	// What is left is about things that have ended, unless they began after the census.
	maps.DeleteFunc(t.notes, func(_ subject, n note) bool { return n.latest.Before(r.Asked) })
}

func (t *Tracker) updateWindow(r Reading, id tmuxctl.WindowID, places []tmuxctl.Placed) *window {
	w, panes := t.windows[id], firstLink(places)
	stale, watched := w.isStale(panes), r.Now.Sub(t.last.Now) <= watchedGap
	if w == nil {
		// It did not exist at the last census.
		w = &window{typed: t.last.Now}
	}
	t.notesOn(id, places).apply(w, r.toMachine)
	for _, p := range places {
		if t.mayHaveTyped(p, r.Native[p.Session] > 0, watched) {
			w.noteTyping(p.Used)
			if w.alert != nil && p.Used.After(w.alert.At) {
				w.alert = nil
			}
		}
	}
	if stale {
		screens := make([]screen, len(panes))
		for i, p := range panes {
			screens[i] = readScreen(p, r.Screens[p.Pane])
		}
		w.read(r.Now, panes, screens, watched)
	}
	w.panes, w.readAt = panes, r.Now
	w.noteFlag(slices.ContainsFunc(places, func(p tmuxctl.Placed) bool { return p.Bell }))
	return w
}

// mayHaveTyped decides whether the session's last key, which tmux does not place, counts for this window.
func (t *Tracker) mayHaveTyped(p tmuxctl.Placed, hasNative, watched bool) bool {
	earlier := t.places[p.Window]
	i := slices.IndexFunc(earlier, func(e tmuxctl.Placed) bool { return e.Session == p.Session })
	if i < 0 {
		return true
	}
	was := earlier[i]
	ourAttach := p.Used.Equal(p.LastAttached) && !hasNative
	// Selecting a window is activity, so one without any was not visited.
	visited := p.Current || was.Current || !watched && p.Activity.After(was.Activity)
	return p.Used.After(was.Used) && !ourAttach && visited
}

func (r Reading) toMachine(at time.Time) time.Time { return r.Now.Add(at.Sub(r.Asked)) }

// applyNotes spends the notes on the windows of the last census.
func (t *Tracker) applyNotes() {
	for id, w := range t.windows {
		t.notesOn(id, t.places[id]).apply(w, t.last.toMachine)
	}
	t.dropSpentNotes()
}

// dropSpentNotes keeps a look from clearing a bell that came after it.
func (t *Tracker) dropSpentNotes() {
	for _, p := range t.last.Panes {
		delete(t.notes, subject{t.server, p.Window})
		delete(t.notes, subject{t.server, p.Pane})
	}
}
