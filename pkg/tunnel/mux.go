package tunnel

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

// multiplex turns ws into streams, each with its own 256 KiB window. role is
// yamux.Client at the node and yamux.Server at the relay. A link that
// falls silent ends within silence.
func multiplex(ws *websocket.Conn, role func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), silence time.Duration) (*Link, error) {
	config := yamux.DefaultConfig()
	config.AcceptBacklog = 16
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = silence - silence/3
	config.StreamOpenTimeout = patience
	config.StreamCloseTimeout = patience
	config.LogOutput = io.Discard
	conn := &frameConn{Conn: websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws: ws}
	conn.pulse = newPulse(silence, ws.CloseNow)
	session, err := role(conn, config)
	return &Link{session, conn}, err
}

// frameConn sends each yamux frame as one message. yamux writes a frame's
// header and body apart, which would double the packets of a keystroke.
type frameConn struct {
	net.Conn
	ws       *websocket.Conn
	header   []byte // awaiting its body; yamux has one writing goroutine
	received atomic.Int64
	pulse    *pulse
}

func (c *frameConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, c.pulse.feel(p[:n], err)
}

func (c *frameConn) Write(p []byte) (int, error) {
	const headerSize, typeData = 12, 0
	if c.header == nil && len(p) == headerSize && p[1] == typeData && binary.BigEndian.Uint32(p[8:]) > 0 {
		c.header = append(c.header, p...)
		return len(p), nil
	}
	frame := append(c.header, p...) //nolint:gocritic // the header is used up here
	c.header = nil
	if _, err := c.Conn.Write(frame); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close skips the closing handshake, which a dead link would hold up.
func (c *frameConn) Close() error {
	c.pulse.watchdog.Stop()
	return c.ws.CloseNow()
}

// lineStream carries JSON messages during enrollment.
type lineStream struct {
	conn  net.Conn
	lines *bufio.Scanner
}

func newLineStream(conn net.Conn) lineStream {
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxMessage)
	return lineStream{conn, lines}
}

func (s lineStream) send(message any) error { return json.NewEncoder(s.conn).Encode(message) }

func (s lineStream) receive(deadline time.Time, message any) error {
	if err := s.conn.SetReadDeadline(deadline); err != nil {
		return err
	}
	if !s.lines.Scan() {
		if err := s.lines.Err(); err != nil {
			return err
		}
		return io.ErrUnexpectedEOF
	}
	return decode(s.lines.Bytes(), message)
}
