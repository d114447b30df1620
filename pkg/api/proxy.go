package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

const (
	proxyChunk = 64 << 10
	// lastWords is how long sshd may go on once the client has nothing more to send.
	lastWords = 2 * time.Second
)

// serveProxy carries the caller's own SSH, of which it can read nothing.
func (s *Server) serveProxy(c wire, v visit) error {
	sshd, record, err := v.fleet.Proxy(v.way, v.caller.Actor)
	if err != nil {
		return err
	}
	c = counted{c, record}
	go func() {
		for {
			kind, frame, err := c.read(maxFrame)
			if err == nil && kind != websocket.MessageBinary {
				err = problem.New(problem.Invalid, "The proxy carries only binary frames. See docs/api.md.")
			}
			if err == nil {
				err = record.Act(len(frame))
			}
			if err != nil {
				_ = record.End(err)
				return
			}
			_, _ = sshd.Write(frame) // the reader learns why it failed
			wsio.Recycle(frame)
		}
	}()
	for buffer := make([]byte, proxyChunk); ; {
		n, err := sshd.Read(buffer)
		if n > 0 && c.write(websocket.MessageBinary, buffer[:n]) != nil {
			err = errClientGone
		}
		if err != nil {
			return ended{record.End(err)}
		}
	}
}

// Proxy joins in and out to a Machine's sshd, until either side closes.
func (c Client) Proxy(ctx context.Context, machine string, in io.Reader, out io.Writer) error {
	var ws *wsio.Conn
	var banner []byte
	// Nothing of in is read before sshd has spoken, so that a refusal can be tried again.
	err := c.retry(ctx, func() (err error) {
		ws, banner, err = c.openProxy(ctx, machine)
		return err
	})
	if err != nil {
		return err
	}
	defer ws.CloseNow()
	ctx, done := context.WithCancel(ctx)
	defer done()
	go func() {
		_, _ = io.CopyBuffer(frameWriter{ctx, ws}, struct{ io.Reader }{in}, make([]byte, 2*proxyChunk))
		time.AfterFunc(lastWords, done)
	}()
	for frame := banner; err == nil; frame, err = c.readProxy(ctx, ws) {
		if _, err := out.Write(frame); err != nil {
			return err
		}
		wsio.Recycle(frame)
	}
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (c Client) openProxy(ctx context.Context, machine string) (ws *wsio.Conn, banner []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ws, response, err := wsio.Dial(ctx, c.URL.String()+"/api/v1/proxy", httpClient) //nolint:bodyclose // the library closes it
	if err != nil {
		var refusal problem.Problem
		if response != nil && response.Body != nil && json.NewDecoder(response.Body).Decode(&refusal) == nil && refusal.Code != "" {
			return nil, nil, &refusal
		}
		return nil, nil, c.cannotReach(err)
	}
	ws.SetReadLimit(proxyChunk)
	// If these fail, so does the read, and perhaps with the reason.
	_ = wsjson.Write(ctx, ws.Conn, Request{Type: "hello", Key: c.Key})
	_ = wsjson.Write(ctx, ws.Conn, Request{Type: "proxy", Machine: machine})
	if banner, err = c.readProxy(ctx, ws); err != nil {
		_ = ws.CloseNow()
	}
	if errors.Is(err, io.EOF) {
		err = problem.New(problem.SSHDDown, "sshd closed the connection before it spoke. Its log has the reason; it may be pausing after failed logins.")
	}
	return ws, banner, err
}

// readProxy returns [io.EOF] once sshd has closed the connection.
func (c Client) readProxy(ctx context.Context, ws *wsio.Conn) ([]byte, error) {
	kind, frame, err := ws.Read(ctx)
	if err == nil && kind == websocket.MessageBinary {
		return frame, nil
	}
	var last Event
	switch {
	case err != nil, json.Unmarshal(frame, &last) != nil, last.Problem == nil:
		return nil, problem.New(problem.Unreachable, "The connection to %s was lost. Connect again.", c.URL)
	case attachments.Ending{Reason: last.Reason, Detail: last.Detail} == attachments.HungUp:
		return nil, io.EOF
	}
	return nil, last.Problem
}

type frameWriter struct {
	ctx context.Context
	ws  *wsio.Conn
}

func (w frameWriter) Write(p []byte) (int, error) {
	return len(p), w.ws.Write(w.ctx, websocket.MessageBinary, p)
}
