package api

import (
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/tmuxctl"
)

// SignalEvent is an "alert" or a "clipboard" frame. It is no [Event], where a layout has the name "window".
type SignalEvent struct {
	Type   string                `json:"type"`
	Kind   projection.SignalKind `json:"kind,omitempty"`
	Window *tmuxctl.WindowID     `json:"window,omitempty"`
	Pane   tmuxctl.PaneID        `json:"pane"`
	Text   string                `json:"text"`
}

func sendSignal(c wire, signal projection.Signal) error {
	event := SignalEvent{"alert", signal.Kind, &signal.Window, signal.Pane, signal.Text}
	if signal.Kind == projection.Copy {
		event = SignalEvent{Type: "clipboard", Pane: signal.Pane, Text: signal.Text}
	}
	return sendEvent(c, event)
}
