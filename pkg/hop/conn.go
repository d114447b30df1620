package hop

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/wsio"
)

// beat is a text message that only shows its sender alive. A WebSocket ping
// would not do: it is answered only by an end that is reading, and one that
// pushes back is not.
const beat = "beat"

// ErrBroken says that a hop ended without its other end closing it.
var ErrBroken = errors.New("the hop broke or fell silent")

// Conn carries messages in order. It holds none back and queues none, so an end
// that stops reading slows the other. One goroutine may read, and any may write.
type Conn struct {
	ws      *wsio.Conn
	silence time.Duration
	opened  time.Time
	// due is when, after opened, a waiting read gives up. It is 0 while none waits.
	// A timer for each read would wake another thread before each key.
	due  atomic.Int64
	stop context.CancelFunc
}

func newConn(ws *wsio.Conn, silence time.Duration) *Conn {
	ws.SetReadLimit(-1) // the other end is one of us, and has applied the limits
	ctx, stop := context.WithCancel(context.Background())
	c := &Conn{ws: ws, silence: silence, opened: time.Now(), stop: stop}
	go c.keepBeating(ctx)
	go c.watch(ctx)
	return c
}

func (c *Conn) expect() { c.due.Store(int64(time.Since(c.opened) + c.silence)) }

func (c *Conn) watch(ctx context.Context) {
	for left := c.silence; left > 0; {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return
		}
		left = c.silence
		if due := c.due.Load(); due != 0 {
			left = time.Duration(due) - time.Since(c.opened)
		}
	}
	c.Cut()
}

func (c *Conn) keepBeating(ctx context.Context) {
	for ticks := time.Tick(c.silence / 4); ; {
		select {
		case <-ticks:
			if c.Write(websocket.MessageText, []byte(beat)) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// Read returns the next message, or [io.EOF] once the other end has closed the hop, or [ErrBroken].
func (c *Conn) Read() (websocket.MessageType, []byte, error) {
	defer c.due.Store(0)
	for {
		c.expect()
		kind, reader, err := c.ws.Reader(context.Background())
		var message []byte
		if err == nil {
			message, err = wsio.ReadAll(progress{reader, c})
		}
		switch {
		case websocket.CloseStatus(err) == websocket.StatusNormalClosure:
			return kind, nil, io.EOF
		case err != nil:
			return kind, nil, ErrBroken
		case kind != websocket.MessageText || string(message) != beat:
			return kind, message, nil
		}
	}
}

// progress lets a long message take as long as it keeps coming.
type progress struct {
	io.Reader
	conn *Conn
}

func (p progress) Read(b []byte) (int, error) {
	p.conn.expect()
	return p.Reader.Read(b)
}

// Write waits for room. It fails when a waiting Read gives the hop up.
func (c *Conn) Write(kind websocket.MessageType, message []byte) error {
	return c.ws.Write(context.Background(), kind, message)
}

// Close ends the hop after what was written.
func (c *Conn) Close() {
	c.stop()
	_ = c.ws.Close(websocket.StatusNormalClosure, "")
}

// Cut ends the hop at once.
func (c *Conn) Cut() {
	c.stop()
	_ = c.ws.CloseNow()
}

// Call spends the hop on one request. After an error, it may have been carried out.
func (c *Conn) Call(ctx context.Context, request []byte) ([]byte, error) {
	defer c.Cut()
	defer context.AfterFunc(ctx, c.Cut)()
	go func() { _ = c.Write(websocket.MessageBinary, request) }() // a failure shows in the read
	_, reply, err := c.Read()
	return reply, err
}

// Answer is the other end of [Conn.Call]. handle's context ends if the caller leaves.
func (c *Conn) Answer(ctx context.Context, handle func(ctx context.Context, request []byte) []byte) {
	defer c.Close()
	_, request, err := c.Read()
	if err != nil {
		return
	}
	ctx, left := context.WithCancel(ctx)
	defer left()
	go func() {
		_, _, _ = c.Read()
		left()
	}()
	_ = c.Write(websocket.MessageBinary, handle(ctx, request))
}
