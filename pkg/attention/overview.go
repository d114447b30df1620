package attention

import (
	"slices"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Overview is a Machine's sessions. Its times are on the Machine's clock.
type Overview struct {
	// Time is left out while no tmux runs.
	Time     time.Time `json:"time,omitzero"`
	Sessions []Session `json:"sessions"`
}

// Session is one card. The fields from Window on are about the window that most needs a person, or else the current one.
type Session struct {
	ID       tmuxctl.SessionID `json:"id"`
	Server   string            `json:"server"`
	Name     string            `json:"name"`
	Attached int               `json:"attached"`
	Activity time.Time         `json:"activity"`
	Windows  []Window          `json:"windows"`

	Window   tmuxctl.WindowID `json:"window"`
	Pane     tmuxctl.PaneID   `json:"pane"`
	Command  string           `json:"command"`
	Preview  []string         `json:"preview"`
	NeedsYou *Mark            `json:"needs_you,omitempty"`
}

// Window is one of a session's windows.
type Window struct {
	ID       tmuxctl.WindowID `json:"id"`
	Index    int              `json:"index"`
	Name     string           `json:"name"`
	Active   bool             `json:"active"`
	NeedsYou *Mark            `json:"needs_you,omitempty"`
}

// Overview describes the last reading, with all that was noted since.
func (t *Tracker) Overview() Overview {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.applyNotes()
	sessions := []Session{}
	for _, p := range t.last.Panes {
		if len(sessions) == 0 || sessions[len(sessions)-1].ID != p.Session {
			sessions = append(sessions, Session{ID: p.Session, Server: t.server, Name: p.SessionName, Attached: t.last.Native[p.Session]})
		}
		if s := &sessions[len(sessions)-1]; p.Active {
			s.Activity = later(s.Activity, p.Activity)
			s.Windows = append(s.Windows, Window{p.Window, p.Index, p.WindowName, p.Current, t.windows[p.Window].mark(t.last.Now)})
		}
	}
	for i := range sessions {
		t.feature(&sessions[i])
	}
	return Overview{t.last.Now, sessions}
}

func (t *Tracker) feature(s *Session) {
	featured := slices.MaxFunc(s.Windows, func(a, b Window) int { return a.urgency() - b.urgency() })
	w := t.windows[featured.ID]
	i := slices.IndexFunc(w.panes, func(p tmuxctl.Placed) bool { return featured.NeedsYou != nil && p.Pane == w.busiest })
	if i < 0 {
		i = max(0, slices.IndexFunc(w.panes, func(p tmuxctl.Placed) bool { return p.Active }))
	}
	s.Window, s.Pane, s.Command, s.NeedsYou = featured.ID, w.panes[i].Pane, w.panes[i].Command, featured.NeedsYou
	s.Preview = append([]string{}, w.screens[i].preview...)
}

// urgency prefers the current window among equals, since attaching clears its bell flag.
func (w Window) urgency() (rank int) {
	if w.NeedsYou != nil {
		rank = map[Reason]int{Quiet: 2, Bell: 4, Notification: 6}[w.NeedsYou.Reason]
	}
	if w.Active {
		rank++
	}
	return rank
}
