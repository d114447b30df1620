package api

import (
	"cmp"
	"encoding/binary"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/tmuxctl"
)

// The kinds of binary frame from a client. Each has a uint32 next: a pane, or for credit a count.
const (
	FrameKeys   byte = 1
	FramePaste  byte = 2
	FrameCredit byte = 3

	frameHeader = 5
)

const (
	maxText  = 4 << 10
	maxKeys  = 64 << 10
	maxPaste = 4 << 20
	maxFrame = frameHeader + maxPaste
)

// Request is any text frame from a client.
type Request struct {
	Type string `json:"type"`

	Key      string             `json:"key,omitempty"`
	Device   string             `json:"device,omitempty"`
	Machine  string             `json:"machine,omitempty"`
	Session  *tmuxctl.SessionID `json:"session,omitempty"`
	Server   string             `json:"server,omitempty"`
	Page     string             `json:"page,omitempty"`
	Deflate  bool               `json:"deflate,omitempty"`
	Verb     tmuxctl.Verb       `json:"verb,omitempty"`
	Name     string             `json:"name,omitempty"`
	Index    int                `json:"index,omitempty"`
	Cells    int                `json:"cells,omitempty"`
	Window   *tmuxctl.WindowID  `json:"window,omitempty"`
	Pane     *tmuxctl.PaneID    `json:"pane,omitempty"`
	Cols     int                `json:"cols,omitempty"`
	Rows     int                `json:"rows,omitempty"`
	TakeOver bool               `json:"take_over,omitempty"`
	Fit      bool               `json:"fit,omitempty"`

	Code      int    `json:"code,omitempty"`
	Modifiers int    `json:"modifiers,omitempty"`
	Plain     string `json:"plain,omitempty"`
}

// attachment is what a client's frames can do.
type attachment interface {
	Type(pane tmuxctl.PaneID, keys []byte) error
	Paste(pane tmuxctl.PaneID, text string) error
	Press(pane tmuxctl.PaneID, key projection.Key) error
	Refresh(pane tmuxctl.PaneID) error
	Ack(bytes int) error
	SetHidden(hidden bool)
	Take(size projection.Size, takeOver bool) error
	Release()
	Resize(cols, rows int, fit bool) error
	Act(request projection.Request) error
	Done(refusal error)
	Saw(window tmuxctl.WindowID)
}

func malformed(what string) error {
	return problem.New(problem.Invalid, "The client sent %s, which was ignored. Reload the page, or see docs/api.md.", what)
}

func applyBinary(a attachment, admit gate, frame []byte) error {
	if len(frame) < frameHeader {
		return malformed("a frame that is too short")
	}
	number, payload := binary.BigEndian.Uint32(frame[1:]), frame[frameHeader:]
	if err := admit(binaryFrames[frame[0]], len(payload)); err != nil {
		return err
	}
	switch kind := frame[0]; {
	case kind == FrameKeys && len(payload) > maxKeys:
		return problem.New(problem.TooLarge, "More than %d KiB of keys came at once, and none was sent. Paste them instead.", maxKeys>>10)
	case kind == FrameKeys:
		return a.Type(tmuxctl.PaneID(number), payload)
	case kind == FramePaste:
		return a.Paste(tmuxctl.PaneID(number), string(payload))
	case kind == FrameCredit && len(payload) == 0:
		return a.Ack(int(number))
	}
	return malformed("an unknown kind of frame")
}

func applyText(a attachment, admit gate, frame []byte, pong func()) error {
	var r Request
	if err := decodeJSON(frame, &r); err != nil {
		return err
	}
	switch refusal := admit(r.Type, len(r.Plain)); {
	case refusal != nil && (r.Type == "verb" || r.Type == "select_pane"):
		a.Done(refusal)
	case refusal != nil:
		return refusal
	case r.Type == "take":
		return a.Take(projection.Size{Cols: r.Cols, Rows: r.Rows}, r.TakeOver)
	case r.Type == "release":
		a.Release()
	case r.Type == "resize":
		return a.Resize(r.Cols, r.Rows, r.Fit)
	case r.Type == "select_window" && r.Window != nil:
		a.Done(a.Act(projection.Request{Verb: tmuxctl.SelectWindow, Window: r.Window}))
	case r.Type == "select_pane" && r.Pane != nil:
		a.Done(a.Act(projection.Request{Verb: tmuxctl.SelectPane, Pane: r.Pane}))
	case r.Type == "verb":
		a.Done(a.Act(projection.Request{
			Verb: r.Verb, Window: r.Window, Pane: r.Pane, Name: r.Name, Index: r.Index, Cols: r.Cols, Rows: r.Rows, Cells: r.Cells,
		}))
	case r.Type == "key":
		return a.Press(*cmp.Or(r.Pane, new(projection.ActivePane)), projection.Key{Code: r.Code, Modifiers: r.Modifiers, Plain: r.Plain})
	case r.Type == "refresh" && r.Pane != nil:
		return a.Refresh(*r.Pane)
	case r.Type == "seen" && r.Window != nil:
		a.Saw(*r.Window)
	case r.Type == "hide", r.Type == "show":
		a.SetHidden(r.Type == "hide")
	case r.Type == "ping":
		pong()
	default:
		return malformed("an unknown or incomplete message")
	}
	return nil
}
