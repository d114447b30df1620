package tmuxctl

import (
	"bytes"
	"errors"
	"strings"
)

// Notification is something tmux reports by itself: one of the types below.
type Notification interface{ notification() }

type notice struct{}

func (notice) notification() {}

type (
	// Output is what a pane's program wrote. Data is valid only until the
	// handler returns, and can end inside a character or an escape sequence.
	Output struct {
		notice
		Pane PaneID
		Data []byte
	}
	// SessionChanged says which session this client is attached to, first when
	// it attaches and again if tmux moves it.
	SessionChanged struct {
		notice
		Session SessionID
	}
	// SessionsChanged says that a session was created or destroyed.
	SessionsChanged struct{ notice }
	// CurrentWindowChanged says that a session has another current window.
	CurrentWindowChanged struct {
		notice
		Session SessionID
		Window  WindowID
	}
	// WindowAdded says that this session has a new window.
	WindowAdded struct {
		notice
		Window WindowID
	}
	// WindowClosed says that a window is gone, from this session or another.
	WindowClosed struct {
		notice
		Window WindowID
	}
	// WindowRenamed gives a window's new name.
	WindowRenamed struct {
		notice
		Window WindowID
		Name   string
	}
	// LayoutChanged gives a window's layout. Visible differs while a pane is zoomed.
	LayoutChanged struct {
		notice
		Window          WindowID
		Layout, Visible Layout
	}
	// ActivePaneChanged says that a window has another active pane.
	ActivePaneChanged struct {
		notice
		Window WindowID
		Pane   PaneID
	}
	// PaneModeChanged says that a pane entered or left a mode, such as copy mode.
	PaneModeChanged struct {
		notice
		Pane PaneID
	}
	// SubscriptionChanged gives a new value of a subscription.
	SubscriptionChanged struct {
		notice
		Name, Value string
	}
	// Exit is the last thing tmux says. It does not tell a detach from the end of the session.
	Exit struct {
		notice
		Reason string
	}
	// Other is any other line, which is no error: tmux adds notifications over time.
	Other struct {
		notice
		Line string
	}
)

// parseNotification may overwrite line.
func parseNotification(line []byte) Notification {
	if rest, ok := bytes.CutPrefix(line, []byte("%output ")); ok {
		id, data, _ := bytes.Cut(rest, []byte(" "))
		var pane PaneID
		if pane.UnmarshalText(id) == nil {
			return Output{Pane: pane, Data: unescape(data)}
		}
	}
	if n, err := parseNotice(string(line)); err == nil {
		return n
	}
	return Other{Line: string(line)}
}

var errUnknownNotice = errors.New("unknown notification")

func parseNotice(line string) (Notification, error) {
	name, rest, _ := strings.Cut(line, " ")
	first, afterFirst, _ := strings.Cut(rest, " ")
	second, afterSecond, _ := strings.Cut(afterFirst, " ")

	var (
		session SessionID
		window  WindowID
		pane    PaneID
	)
	switch name {
	case "%session-changed":
		err := parseID('$', first, &session)
		return SessionChanged{Session: session}, err
	case "%sessions-changed":
		return SessionsChanged{}, nil
	case "%session-window-changed":
		err := errors.Join(parseID('$', first, &session), parseID('@', second, &window))
		return CurrentWindowChanged{Session: session, Window: window}, err
	case "%window-add":
		err := parseID('@', first, &window)
		return WindowAdded{Window: window}, err
	case "%window-close", "%unlinked-window-close":
		err := parseID('@', first, &window)
		return WindowClosed{Window: window}, err
	case "%window-renamed":
		err := parseID('@', first, &window)
		return WindowRenamed{Window: window, Name: afterFirst}, err
	case "%layout-change":
		third, _, _ := strings.Cut(afterSecond, " ")
		layout, err1 := ParseLayout(second)
		visible, err2 := ParseLayout(third)
		err := errors.Join(parseID('@', first, &window), err1, err2)
		return LayoutChanged{Window: window, Layout: layout, Visible: visible}, err
	case "%window-pane-changed":
		err := errors.Join(parseID('@', first, &window), parseID('%', second, &pane))
		return ActivePaneChanged{Window: window, Pane: pane}, err
	case "%pane-mode-changed":
		err := parseID('%', first, &pane)
		return PaneModeChanged{Pane: pane}, err
	case "%subscription-changed":
		_, value, _ := strings.Cut(afterFirst, " : ")
		return SubscriptionChanged{Name: first, Value: value}, nil
	case "%exit":
		return Exit{Reason: rest}, nil
	}
	return nil, errUnknownNotice
}
