package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const (
	helloTimeout = 5 * time.Second
	// A vanished client gives up control within pingEvery + patience. pingEvery
	// is well under the minute after which proxies cut idle sockets.
	pingEvery = 20 * time.Second
	patience  = 40 * time.Second
)

// errClientGone needs no explaining, since nobody is left to read it.
var errClientGone = errors.New("the client has gone")

// socket is a client's WebSocket. Ending its context cuts it.
type socket struct {
	ws  *websocket.Conn
	ctx context.Context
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

	a, err := s.open(c)
	if err == nil {
		defer a.End(errClientGone)
		go func() { a.End(s.obey(c, a)) }()
		go c.watch(cut)
		err = s.report(c, a)
	}
	if !errors.Is(err, errClientGone) && c.send(Event{Type: "end", Problem: s.explain(err)}) == nil {
		_ = ws.Close(websocket.StatusNormalClosure, "")
	}
}

// open authenticates before it looks anything up.
func (s *Server) open(c socket) (*workspace.Attachment, error) {
	hello, cancel := context.WithTimeout(c.ctx, helloTimeout)
	defer cancel()
	first := socket{c.ws, hello}
	r, err := first.expect("hello")
	if err == nil {
		err = s.authenticate(r.Key)
	}
	if err == nil {
		r, err = first.expect("attach")
	}
	if err != nil {
		return nil, err
	}
	if r.Session == nil {
		return nil, problem.New(problem.Invalid, "The attach frame names no session. Take one from the session list.")
	}
	f, err := s.serving()
	if err != nil {
		return nil, err
	}
	lookup, cancel := context.WithTimeout(c.ctx, queryTimeout)
	defer cancel()
	m, err := f.Workspace(lookup, r.Machine)
	if err != nil {
		return nil, err
	}
	return m.Attach(tmuxhost.Identity{ID: *r.Session, Server: r.Server})
}

// obey handles the client's frames, in order.
func (s *Server) obey(c socket, a *workspace.Attachment) error {
	pong := func() { _ = c.send(Event{Type: "pong"}) }
	for {
		kind, frame, err := c.read(frameHeader + maxPaste)
		if err != nil {
			return err
		}
		if kind == websocket.MessageBinary {
			err = applyBinary(a, frame)
		} else {
			err = applyText(a, frame, pong)
		}
		if err != nil {
			a.Refuse(err)
		}
	}
}

// report sends the attachment's news until it ends.
func (s *Server) report(c socket, a *workspace.Attachment) error {
	for {
		update, err := a.Next()
		if err != nil {
			return err
		}
		if update.Layout != nil {
			err = c.send(Event{Type: "layout", Layout: update.Layout})
		}
		for _, frame := range update.Frames {
			err = errors.Join(err, c.write(websocket.MessageBinary, frame))
		}
		if update.Control != "" {
			err = errors.Join(err, c.send(Event{Type: "control", State: update.Control}))
		}
		if update.Refusal != nil {
			err = errors.Join(err, c.send(Event{Type: "refused", Problem: s.explain(update.Refusal)}))
		}
		if err != nil {
			return errClientGone
		}
	}
}

// watch bounds every wait on the socket: a client that stops reading misses a pong.
func (c socket) watch(cut func()) {
	defer cut()
	for alive := true; alive; {
		select {
		case <-time.After(pingEvery):
			ctx, cancel := context.WithTimeout(c.ctx, patience)
			alive = c.ws.Ping(ctx) == nil
			cancel()
		case <-c.ctx.Done():
			return
		}
	}
}

func (c socket) expect(messageType string) (r Request, err error) {
	kind, frame, err := c.read(maxText)
	if err != nil {
		return r, err
	}
	if kind != websocket.MessageText || json.Unmarshal(frame, &r) != nil || r.Type != messageType {
		return r, problem.New(problem.Invalid, "A well-formed %q frame must come here. Reload the page, or see docs/api.md.", messageType)
	}
	return r, nil
}

func (c socket) read(limit int64) (websocket.MessageType, []byte, error) {
	kind, reader, err := c.ws.Reader(c.ctx)
	if err != nil {
		return kind, nil, errClientGone
	}
	if kind == websocket.MessageText {
		limit = maxText
	}
	frame, err := io.ReadAll(io.LimitReader(reader, limit+1))
	if err != nil {
		return kind, nil, errClientGone
	}
	if int64(len(frame)) > limit {
		return kind, nil, problem.New(problem.TooLarge, "The client sent a frame of more than %d KiB, and none of it was used. Send less at a time.", limit>>10)
	}
	return kind, frame, nil
}

func (c socket) send(event Event) error {
	text, err := json.Marshal(event)
	if err != nil {
		return err
	}
	return c.write(websocket.MessageText, text)
}

func (c socket) write(kind websocket.MessageType, frame []byte) error {
	return c.ws.Write(c.ctx, kind, frame)
}
