package api

import (
	"context"
	"io"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

// A vanished client gives up control within pingEvery + patience. pingEvery
// is well under the minute after which proxies cut idle sockets.
const (
	pingEvery = 20 * time.Second
	patience  = 40 * time.Second
)

// socket is a client's WebSocket. Ending its context cuts it.
type socket struct {
	ws  *wsio.Conn
	ctx context.Context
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

func (c socket) read(limit int64) (websocket.MessageType, []byte, error) {
	kind, reader, err := c.ws.Reader(c.ctx)
	if err != nil {
		return kind, nil, errClientGone
	}
	if kind == websocket.MessageText {
		limit = maxText
	}
	frame, err := wsio.ReadAll(io.LimitReader(reader, limit+1))
	if err != nil {
		return kind, nil, errClientGone
	}
	if int64(len(frame)) > limit {
		return kind, nil, problem.New(problem.TooLarge, "The client sent a frame of more than %d KiB, and none of it was used. Send less at a time.", limit>>10)
	}
	return kind, frame, nil
}

func (c socket) write(kind websocket.MessageType, frame []byte) error {
	return c.ws.Write(c.ctx, kind, frame)
}
