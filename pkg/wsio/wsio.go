// Package wsio moves whole WebSocket messages in few system calls and
// allocations. It does not know what they hold.
package wsio

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

const (
	// maxPooled keeps a rare long message from holding its memory.
	maxPooled = 1 << 20
	// minRecycled keeps a short message from holding a long one's memory.
	minRecycled = 16 << 10
)

// Buffers are borrowed for one message, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrow() *bytes.Buffer {
	buffer, _ := buffers.Get().(*bytes.Buffer)
	return buffer
}

func giveBack(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooled {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// ReadAll is [io.ReadAll] in at most one allocation, and without its many short reads.
func ReadAll(message io.Reader) ([]byte, error) {
	buffer := borrow()
	defer giveBack(buffer)
	_, err := buffer.ReadFrom(message)
	if buffer.Len() >= minRecycled {
		if spare, ok := spent.Get().(*[]byte); ok {
			return append(*spare, buffer.Bytes()...), err
		}
	}
	return bytes.Clone(buffer.Bytes()), err
}

var spent sync.Pool

// Recycle lets [ReadAll] use a message's memory again. Nothing may refer to it any more.
func Recycle(message []byte) {
	if minRecycled <= cap(message) && cap(message) <= maxPooled {
		spent.Put(new(message[:0]))
	}
}

// WriteJoined sends one binary message of two parts.
func (c *Conn) WriteJoined(ctx context.Context, head, body []byte) error {
	buffer := borrow()
	defer giveBack(buffer)
	buffer.Write(head)
	buffer.Write(body)
	return c.Write(ctx, websocket.MessageBinary, buffer.Bytes())
}

// Conn is a WebSocket that hands each message to the network in one piece. The library would
// make two system calls at a server, and one for every 4 KiB at a client. It offers no compression.
type Conn struct {
	*websocket.Conn
	gatherer *gatherer
}

// Accept is [websocket.Accept].
func Accept(w http.ResponseWriter, r *http.Request, options websocket.AcceptOptions) (*Conn, error) {
	g := newGatherer()
	options.CompressionMode = websocket.CompressionDisabled
	ws, err := websocket.Accept(hijacker{w, g}, r, &options)
	if err != nil {
		return nil, err
	}
	return &Conn{ws, g}, nil
}

// Dial is [websocket.Dial].
func Dial(ctx context.Context, url string, client *http.Client, subprotocols ...string) (*Conn, *http.Response, error) {
	g, gathering := newGatherer(), *client
	gathering.Transport = upgrader{cmp.Or(client.Transport, http.DefaultTransport), g}
	ws, response, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &gathering, Subprotocols: subprotocols})
	if err != nil {
		return nil, response, err
	}
	return &Conn{ws, g}, response, nil
}

// Read returns the next message.
func (c *Conn) Read(ctx context.Context) (websocket.MessageType, []byte, error) {
	kind, reader, err := c.Reader(ctx)
	if err != nil {
		return kind, nil, err
	}
	message, err := ReadAll(reader)
	return kind, message, err
}

// Write sends a message. Any goroutine may call it.
func (c *Conn) Write(ctx context.Context, kind websocket.MessageType, message []byte) error {
	g := c.gatherer
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	g.length = len(message)
	defer func() {
		g.length = 0
		<-g.turn
	}()
	return c.Conn.Write(ctx, kind, message)
}
