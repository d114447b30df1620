package api

import (
	"encoding/json"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
)

// errClientGone needs no explaining, since nobody is left to read it.
var errClientGone error = attachments.Closed

// wire carries an attachment's frames: the client's own socket, or a hop.
type wire interface {
	read(limit int64) (websocket.MessageType, []byte, error)
	write(kind websocket.MessageType, frame []byte) error
}

// counted is a wire that carries nothing more to the client once the attachment has ended.
type counted struct {
	wire
	record *attachments.Record
}

func (c counted) write(kind websocket.MessageType, frame []byte) error {
	size := 0
	if kind == websocket.MessageBinary {
		size = len(frame)
	}
	if err := c.record.Send(size); err != nil {
		return err
	}
	return c.wire.write(kind, frame)
}

func expect(c wire, messageType string) (r Request, frame []byte, err error) {
	kind, frame, err := c.read(maxText)
	if err == nil && (kind != websocket.MessageText || json.Unmarshal(frame, &r) != nil || r.Type != messageType) {
		err = problem.New(problem.Invalid, "A well-formed %q frame must come here. Reload the page, or see docs/api.md.", messageType)
	}
	return r, frame, err
}

func sendEvent(c wire, event any) error {
	text, err := json.Marshal(event)
	if err != nil {
		return err
	}
	return c.write(websocket.MessageText, text)
}
