package projection

import (
	"slices"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Layout is all that a viewer shows, apart from the panes' contents.
type Layout struct {
	Name          string           `json:"name"`
	Window        tmuxctl.WindowID `json:"window"`
	Cols          int              `json:"cols"`
	Rows          int              `json:"rows"`
	NativeClients int              `json:"native_clients"`
	Windows       []Window         `json:"windows"`
	Panes         []Pane           `json:"panes"`
	Dividers      []Divider        `json:"dividers,omitempty"`
}

// Window is an entry in the window bar.
type Window struct {
	ID     tmuxctl.WindowID `json:"id"`
	Index  int              `json:"index"`
	Name   string           `json:"name"`
	Active bool             `json:"active"`
	Bell   bool             `json:"bell"`
	Zoomed bool             `json:"zoomed"`
}

// Pane is a visible pane of the window shown.
type Pane struct {
	ID      tmuxctl.PaneID `json:"id"`
	X       int            `json:"x"`
	Y       int            `json:"y"`
	Cols    int            `json:"cols"`
	Rows    int            `json:"rows"`
	Active  bool           `json:"active"`
	Dead    bool           `json:"dead"`
	Command string         `json:"command"`
}

func (s *Session) layout(shown tmuxctl.Window) *Layout {
	layout := &Layout{
		Name: s.state.Session.Name, Window: shown.ID, Cols: shown.Cols, Rows: shown.Rows,
		NativeClients: s.nativeClients(), Panes: []Pane{},
	}
	for _, w := range s.state.Windows {
		layout.Windows = append(layout.Windows, Window{w.ID, w.Index, w.Name, w.Active, w.Bell, w.Zoomed})
	}
	for _, p := range s.state.Panes {
		// A window linked twice lists its panes twice.
		listed := slices.ContainsFunc(layout.Panes, func(other Pane) bool { return other.ID == p.ID })
		if p.Window == shown.ID && (p.Active || !shown.Zoomed) && !listed {
			layout.Panes = append(layout.Panes, Pane{p.ID, p.X, p.Y, p.Cols, p.Rows, p.Active, p.Dead, p.Command})
		}
	}
	if tree, err := tmuxctl.ParseLayout(shown.Layout); err == nil {
		layout.Dividers = appendDividers(nil, tree)
	}
	return layout
}

func (s *Session) nativeClients() (n int) {
	for _, client := range s.state.Clients {
		if s.isNative(client) {
			n++
		}
	}
	return n
}

func (s *Session) window(id tmuxctl.WindowID) (tmuxctl.Window, bool) {
	return s.findWindow(func(w tmuxctl.Window) bool { return w.ID == id })
}

func (s *Session) currentWindow() (tmuxctl.Window, bool) {
	return s.findWindow(func(w tmuxctl.Window) bool { return w.Active })
}

func (s *Session) findWindow(matches func(tmuxctl.Window) bool) (tmuxctl.Window, bool) {
	if i := slices.IndexFunc(s.state.Windows, matches); i >= 0 {
		return s.state.Windows[i], true
	}
	return tmuxctl.Window{}, false
}
