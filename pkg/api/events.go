package api

import (
	"errors"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Event is any text frame from the server.
type Event struct {
	Type string `json:"type"`
	*projection.Layout
	*projection.Keys
	*problem.Problem
	State workspace.Control `json:"state,omitempty"`
	// Reason and Detail are those of an attachment's end.
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// PeopleEvent is a "people" frame.
type PeopleEvent struct {
	Type string `json:"type"`
	*workspace.People
}

// SignalEvent is an "alert" or a "clipboard" frame. It is no [Event], where a layout has the name "window".
type SignalEvent struct {
	Type   string                `json:"type"`
	Kind   projection.SignalKind `json:"kind,omitempty"`
	Window *tmuxctl.WindowID     `json:"window,omitempty"`
	Pane   tmuxctl.PaneID        `json:"pane"`
	Text   string                `json:"text"`
}

func signalEvent(signal projection.Signal) SignalEvent {
	if signal.Kind == projection.Copy {
		return SignalEvent{Type: "clipboard", Pane: signal.Pane, Text: signal.Text}
	}
	return SignalEvent{"alert", signal.Kind, &signal.Window, signal.Pane, signal.Text}
}

func sendUpdate(c wire, update workspace.Update, explain func(error) *problem.Problem) (err error) {
	send := func(event any) { err = errors.Join(err, sendEvent(c, event)) }
	if update.Layout != nil {
		send(Event{Type: "layout", Layout: update.Layout})
	}
	if update.Keys != nil {
		send(Event{Type: "keys", Keys: update.Keys})
	}
	for _, frame := range update.Frames {
		err = errors.Join(err, c.write(websocket.MessageBinary, frame))
	}
	if update.Signal.Kind != "" {
		send(signalEvent(update.Signal))
	}
	if update.People != nil {
		send(PeopleEvent{"people", update.People})
	}
	if update.Control != "" {
		send(Event{Type: "control", State: update.Control})
	}
	if update.Refusal != nil {
		send(Event{Type: "refused", Problem: explain(update.Refusal)})
	}
	for range update.Done {
		send(Event{Type: "done"})
	}
	return err
}
