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
	maxPooled = 256 << 10
	// maxControlFrame is the longest ping, pong or close, with its header.
	maxControlFrame = 2 + 4 + 125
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

// ReadAll is [io.ReadAll] in one allocation, and without its many short reads.
func ReadAll(message io.Reader) ([]byte, error) {
	buffer := borrow()
	defer giveBack(buffer)
	_, err := buffer.ReadFrom(message)
	return bytes.Clone(buffer.Bytes()), err
}

// Writer is either end of a WebSocket.
type Writer interface {
	Write(ctx context.Context, kind websocket.MessageType, message []byte) error
}

// WriteJoined sends one binary message of two parts.
func WriteJoined(ctx context.Context, w Writer, head, body []byte) error {
	buffer := borrow()
	defer giveBack(buffer)
	buffer.Write(head)
	buffer.Write(body)
	return w.Write(ctx, websocket.MessageBinary, buffer.Bytes())
}

// Conn is a WebSocket. One that was dialled hands each message to the network in
// one piece, where the library would make a system call for every 4 KiB.
type Conn struct {
	*websocket.Conn
	gatherer *gatherer
}

// Accepted wraps a server's end.
func Accepted(ws *websocket.Conn) *Conn { return &Conn{Conn: ws} }

// Dial is [websocket.Dial], which here offers no compression.
func Dial(ctx context.Context, url string, client *http.Client, subprotocols ...string) (*Conn, *http.Response, error) {
	g, gathering := &gatherer{transport: cmp.Or(client.Transport, http.DefaultTransport), turn: make(chan struct{}, 1)}, *client
	gathering.Transport = g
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
	if g := c.gatherer; g != nil {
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
	}
	return c.Conn.Write(ctx, kind, message)
}

// gatherer lies between the library and the connection that its request was upgraded to.
type gatherer struct {
	transport http.RoundTripper
	io.ReadWriteCloser

	// turn is held for a whole message, of that length.
	turn   chan struct{}
	length int
	// held is the start of its frame. The library writes one frame at a time.
	held *bytes.Buffer
}

func (g *gatherer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if upgraded, ok := response.Body.(io.ReadWriteCloser); ok {
		g.ReadWriteCloser, response.Body = upgraded, g
	}
	return response, nil
}

// Write holds pieces back until they are longer than the message, which leaves at most a header's length to come.
func (g *gatherer) Write(piece []byte) (int, error) {
	if g.held == nil {
		if len(piece) <= maxControlFrame || len(piece) > g.length {
			return g.ReadWriteCloser.Write(piece)
		}
		g.held = borrow()
	}
	if g.held.Write(piece); g.held.Len() <= g.length {
		return len(piece), nil
	}
	frame := g.held
	defer giveBack(frame)
	g.held = nil
	if _, err := g.ReadWriteCloser.Write(frame.Bytes()); err != nil {
		return 0, err
	}
	return len(piece), nil
}
