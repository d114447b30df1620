package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const helloTimeout = 5 * time.Second

// errClientGone needs no explaining, since nobody is left to read it.
var errClientGone = errors.New("the client has gone")

// wire carries an attachment's frames: the client's own socket, or a hop.
type wire interface {
	read(limit int64) (websocket.MessageType, []byte, error)
	write(kind websocket.MessageType, frame []byte) error
}

func (s *Server) attach(w http.ResponseWriter, r *http.Request) {
	options := &websocket.AcceptOptions{}
	if s.PublicURL != nil {
		options.OriginPatterns = []string{s.PublicURL.Host}
	}
	ws, err := websocket.Accept(w, r, options)
	if err != nil {
		return // Accept has answered
	}
	ws.SetReadLimit(-1) // read has its own limits, and explains them
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	defer func() { _ = ws.CloseNow() }()
	c := socket{ws, ctx}
	go c.watch(cut)

	if s.sayWhy(c, s.open(c)) {
		_ = ws.Close(websocket.StatusNormalClosure, "")
	}
}

// sayWhy sends the last frame, if one is due, and reports whether the client is still there.
func (s *Server) sayWhy(c wire, cause error) bool {
	return cause == nil || !errors.Is(cause, errClientGone) && sendEvent(c, Event{Type: "end", Problem: s.explain(cause)}) == nil
}

// open authenticates before it looks anything up, and returns when the attachment has ended.
func (s *Server) open(c socket) error {
	hello, cancel := context.WithTimeout(c.ctx, helloTimeout)
	defer cancel()
	first := socket{c.ws, hello}
	r, frame, err := expect(first, "hello")
	if err == nil {
		err = s.authenticate(r.Key)
	}
	if err == nil {
		r, frame, err = expect(first, "attach")
	}
	if err != nil {
		return err
	}
	f, err := s.Fleet()
	if err != nil {
		return err
	}
	lookup, cancel := context.WithTimeout(c.ctx, queryTimeout)
	defer cancel()
	way, err := f.Reach(lookup, r.Machine, theKey, attachPurpose)
	switch {
	case err != nil:
		return err
	case way.Hop != nil:
		return forwardTab(c, f, way, frame)
	}
	return s.serveTab(c, way.Workspace, r)
}

// serveTab runs at the owner, and returns why the attachment has ended.
func (s *Server) serveTab(c wire, m *workspace.Machine, r Request) error {
	if r.Session == nil {
		return problem.New(problem.Invalid, "The attach frame names no session. Take one from the session list.")
	}
	a, err := m.Attach(tmuxhost.Identity{ID: *r.Session, Server: r.Server}, workspace.Visitor{Page: r.Page})
	if err != nil {
		return err
	}
	defer a.End(errClientGone)
	go func() { a.End(obey(c, a)) }()
	return s.report(c, a)
}

// obey handles the client's frames, in order.
func obey(c wire, a *workspace.Attachment) error {
	pong := func() { _ = sendEvent(c, Event{Type: "pong"}) }
	for {
		kind, frame, err := c.read(maxFrame)
		if err != nil {
			return err
		}
		switch {
		case isTransfer(kind, frame):
			err = applyTransfer(c, a, frame)
		case kind == websocket.MessageBinary:
			err = applyBinary(a, frame)
		default:
			err = applyText(a, frame, pong)
		}
		if err != nil {
			a.Refuse(err)
		}
	}
}

// report sends the attachment's news until it ends.
func (s *Server) report(c wire, a *workspace.Attachment) error {
	for {
		update, err := a.Next()
		if err != nil {
			return err
		}
		if update.Layout != nil {
			err = sendEvent(c, Event{Type: "layout", Layout: update.Layout})
		}
		if update.Keys != nil {
			err = errors.Join(err, sendEvent(c, Event{Type: "keys", Keys: update.Keys}))
		}
		for _, frame := range update.Frames {
			err = errors.Join(err, c.write(websocket.MessageBinary, frame))
		}
		if update.Signal.Kind != "" {
			err = errors.Join(err, sendSignal(c, update.Signal))
		}
		if update.Control != "" {
			err = errors.Join(err, sendEvent(c, Event{Type: "control", State: update.Control}))
		}
		if update.Refusal != nil {
			err = errors.Join(err, sendEvent(c, Event{Type: "refused", Problem: s.explain(update.Refusal)}))
		}
		for range update.Done {
			err = errors.Join(err, sendEvent(c, Event{Type: "done"}))
		}
		if err != nil {
			return errClientGone
		}
	}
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
