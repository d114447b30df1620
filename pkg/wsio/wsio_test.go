package wsio

import (
	"bytes"
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
)

type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countedConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

// The lengths lie around those at which the library's buffer fills, and a header grows.
func TestNoMessageIsHeldBackOrTakesManyWrites(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, _ := Accept(w, r, websocket.AcceptOptions{})
		defer ws.CloseNow()
		ws.SetReadLimit(-1)
		for {
			_, message, err := ws.Read(ctx)
			if err != nil || ws.WriteJoined(ctx, message[:len(message)/2], message[len(message)/2:]) != nil {
				return
			}
			Recycle(message)
		}
	}))
	defer server.Close()
	var writes atomic.Int64
	ws, _, err := Dial(ctx, server.URL, &http.Client{Transport: &http.Transport{DialContext: func(_ context.Context, network, address string) (net.Conn, error) { //nolint:bodyclose // the library closes it
		conn, err := net.Dial(network, address)
		return countedConn{conn, &writes}, err
	}}})
	if err != nil {
		t.Fatal(err)
	}
	defer ws.CloseNow()
	ws.SetReadLimit(-1)

	for _, around := range []int{16, 128, 4 << 10, 8 << 10, 64 << 10} {
		for length := around - 16; length < around+4; length++ {
			sent := make([]byte, length)
			_, _ = rand.Read(sent)
			writes.Store(0)
			if err := ws.Write(ctx, websocket.MessageBinary, sent); err != nil || writes.Load() > 2 {
				t.Fatalf("%d bytes took %d writes: %v", length, writes.Load(), err)
			}
			if _, got, err := ws.Read(ctx); err != nil || !bytes.Equal(got, sent) {
				t.Fatalf("%d bytes came back changed: %v", length, err)
			}
		}
	}
}
