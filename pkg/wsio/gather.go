package wsio

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
)

// maxControlFrame is the longest ping, pong or close, with its header.
const maxControlFrame = 2 + 4 + 125

// gatherer lies between the library and the connection that a request was upgraded to.
type gatherer struct {
	io.ReadWriteCloser

	// turn is held for a whole message, of that length.
	turn   chan struct{}
	length int
	// held is the start of its frame. The library writes one frame at a time.
	held *bytes.Buffer
}

func newGatherer() *gatherer { return &gatherer{turn: make(chan struct{}, 1)} }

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

// upgrader puts a gatherer under a client.
type upgrader struct {
	transport http.RoundTripper
	gatherer  *gatherer
}

func (u upgrader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if upgraded, ok := response.Body.(io.ReadWriteCloser); ok {
		u.gatherer.ReadWriteCloser, response.Body = upgraded, u.gatherer
	}
	return response, nil
}

// hijacker puts one under a server.
type hijacker struct {
	http.ResponseWriter
	gatherer *gatherer
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err == nil {
		h.gatherer.ReadWriteCloser = conn
		err = buffered.Flush()
		buffered.Writer.Reset(h.gatherer)
	}
	return conn, buffered, err
}
