package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/owlmux/owlmux/pkg/wsio"
)

// end is which end of a link we are.
type end bool

const atNode, atRelay end = true, false

// yamuxWindow is the most that a stream holds for its reader. yamux renews it
// by halves, so this leaves the pacing to [sshdStream].
const yamuxWindow = 2 * maxWindow

// multiplex turns ws into streams. A link that falls silent ends within silence.
func multiplex(ws *wsio.Conn, at end, silence time.Duration) (*Link, error) {
	config := yamux.DefaultConfig()
	config.AcceptBacklog = 16
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = silence - silence/3
	config.StreamOpenTimeout = patience
	config.StreamCloseTimeout = patience
	config.LogOutput = io.Discard
	config.MaxStreamWindowSize = yamuxWindow
	ws.SetReadLimit(-1)
	conn, role := &frameConn{ws: ws, at: at, pulse: newPulse(silence, ws.CloseNow)}, yamux.Server
	if at == atNode {
		role = yamux.Client
	}
	session, err := role(conn, config)
	return &Link{session: session, conn: conn}, err
}

// A yamux frame's header is its version, type, flags:u16, stream:u32 and length:u32.
const (
	headerSize                 = 12
	typeData, typeWindowUpdate = 0, 1
)

var errNotBinary = errors.New("a text message came in place of a frame")

// frameConn sends each yamux frame as one message. yamux writes a frame's
// header and body apart, which would double the packets of a keystroke.
// It gives the library no context, which would be watched anew for each message.
type frameConn struct {
	ws        *wsio.Conn
	at        end
	message   io.Reader
	unyielded int
	header    []byte // awaiting its body; yamux has one writing goroutine
	received  atomic.Int64
	pulse     *pulse
}

func (c *frameConn) Read(p []byte) (int, error) {
	n, err := c.read(p)
	c.unyielded += n
	c.received.Add(int64(n))
	return n, c.pulse.feel(p[:n], err)
}

func (c *frameConn) read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if c.message == nil {
			if c.unyielded > maxFrame {
				// Or this goroutine would go on filling the streams' buffers while their readers wait.
				c.unyielded = 0
				runtime.Gosched()
			}
			kind, message, err := c.ws.Reader(context.Background())
			if err != nil {
				return 0, err
			}
			if kind != websocket.MessageBinary {
				return 0, errNotBinary
			}
			c.message = message
		}
		if n, err = c.message.Read(p); err == io.EOF {
			c.message, err = nil, nil
		}
	}
	return n, err
}

func (c *frameConn) Write(p []byte) (int, error) {
	header, body := c.header, p
	switch {
	case len(header) > 0:
		c.header = c.header[:0]
	case p[1] == typeData && binary.BigEndian.Uint32(p[8:]) > 0:
		c.header = append(c.header, p...)
		return len(p), nil
	case p[1] == typeWindowUpdate && c.at == atNode:
		// Only its flags pass, which open and close the stream. The credit comes from grant.
		if binary.BigEndian.Uint16(p[2:]) == 0 {
			return len(p), nil
		}
		header, body = p[:8], make([]byte, 4)
	}
	if err := c.ws.WriteJoined(context.Background(), header, body); err != nil {
		return 0, err
	}
	return len(p), nil
}

// grant lets the other end send that much more. A failure shows in the reads.
func (c *frameConn) grant(stream, credit uint32) {
	header := [headerSize]byte{1: typeWindowUpdate}
	binary.BigEndian.PutUint32(header[4:], stream)
	binary.BigEndian.PutUint32(header[8:], credit)
	_ = c.ws.Write(context.Background(), websocket.MessageBinary, header[:])
}

// Close skips the closing handshake, which a dead link would hold up.
func (c *frameConn) Close() error {
	c.pulse.watchdog.Stop()
	return c.ws.CloseNow()
}
