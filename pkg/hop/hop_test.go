package hop

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
)

const silence = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func endpoint(identity, key byte) *Endpoint {
	return must(New(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{identity}, ed25519.SeedSize)), []byte{key}, silence))
}

// owner admits every pass, and reports how each handshake ended.
func owner(t *testing.T, e *Endpoint) (dial func() net.Conn, results <-chan error) {
	ended := make(chan error, 8)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := e.Accept(w, r, func(Pass) *problem.Problem { return nil })
		if ended <- err; err == nil {
			conn.Cut()
		}
	}))
	server.Listener = e.Listen(server.Listener)
	server.Start()
	t.Cleanup(server.Close)
	return func() net.Conn { return must(net.Dial("tcp", server.Listener.Addr().String())) }, ended
}

func TestAnswerCannotBeReplayedOrChanged(t *testing.T) {
	e := endpoint(1, 1)
	dial, results := owner(t, e)
	send := func(answerTo func(challenge string) []byte) error {
		ws, challenge, err := e.upgrade(t.Context(), dial())
		defer must(ws, err).CloseNow()
		must(0, ws.Write(t.Context(), websocket.MessageBinary, answerTo(challenge)))
		return <-results
	}
	pass := []byte(`{"epoch":1}`)
	var recorded []byte
	if err := send(func(challenge string) []byte { recorded = append(e.mac(challenge, pass), pass...); return recorded }); err != nil {
		t.Fatal(err)
	}
	for name, answerTo := range map[string]func(string) []byte{
		"a replay":       func(string) []byte { return recorded },
		"a changed pass": func(challenge string) []byte { return append(e.mac(challenge, pass), `{"epoch":2}`...) },
		"another key":    func(challenge string) []byte { return append(endpoint(1, 2).mac(challenge, pass), pass...) },
		"no answer":      func(string) []byte { return nil },
	} {
		if err := send(answerTo); !errors.Is(err, ErrForged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBothEndsCheckTheCertificate(t *testing.T) {
	e := endpoint(1, 1)
	trusting := func(e *Endpoint) *Endpoint {
		e.tls.InsecureSkipVerify, e.tls.ClientAuth = true, tls.NoClientCert
		return e
	}
	dialImpostor, _ := owner(t, trusting(endpoint(2, 1)))
	if _, err := e.Open(t.Context(), dialImpostor(), Pass{}); err == nil {
		t.Error("a hop was opened to a stranger")
	}
	dial, _ := owner(t, e)
	if _, err := trusting(endpoint(2, 1)).Open(t.Context(), dial(), Pass{}); err == nil {
		t.Error("a stranger opened a hop")
	}
}

func TestStrangerGetsNoKeyExchange(t *testing.T) {
	dial, _ := owner(t, endpoint(1, 1))
	stranger := endpoint(2, 2)
	stranger.tls.InsecureSkipVerify = true
	stranger.tls.VerifyConnection = func(tls.ConnectionState) error { t.Error("the owner showed its certificate"); return nil }
	if _, err := stranger.Open(t.Context(), dial(), Pass{}); err == nil {
		t.Error("a stranger opened a hop")
	}
}

// pipe is a listener with one connection, which has no buffer and works in virtual time.
type pipe struct {
	net.Listener
	conns chan net.Conn
}

func (p pipe) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (pipe) Close() error { return nil }

func connect(t *testing.T) (ingress, owner *Conn) {
	e, accepted, listener := endpoint(1, 1), make(chan *Conn, 1), pipe{conns: make(chan net.Conn, 1)}
	near, far := net.Pipe()
	listener.conns <- far
	close(listener.conns)
	_ = http.Serve(e.Listen(listener), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accepted <- must(e.Accept(w, r, func(Pass) *problem.Problem { return nil }))
	}))
	ingress, owner = must(e.Open(context.Background(), near, Pass{})), <-accepted
	t.Cleanup(func() {
		near.Close()
		ingress.Cut()
		owner.Cut()
	})
	return ingress, owner
}

func TestEndThatStopsReadingPushesBackAndIsNotGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ingress, owner := connect(t)
		read, written := make(chan error, 1), make(chan error, 1)
		go func() { _, _, err := ingress.Read(); read <- err }()
		go func() { written <- ingress.Write(websocket.MessageBinary, make([]byte, 1<<20)) }()
		time.Sleep(10 * silence)
		if len(read) > 0 || len(written) > 0 {
			t.Fatalf("%d reads and %d writes have returned", len(read), len(written))
		}
		if _, message, err := owner.Read(); len(message) != 1<<20 || <-written != nil {
			t.Fatalf("%d bytes, %v", len(message), err)
		}
		go owner.Close()
		if err := <-read; !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	})
}

func TestSilentEndIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ingress, owner := connect(t)
		owner.stop()
		go func() { _, _, _ = owner.Read() }()
		start := time.Now()
		if _, err := ingress.Call(t.Context(), []byte("request")); !errors.Is(err, ErrBroken) || time.Since(start) > 2*silence {
			t.Fatalf("%v after %s", err, time.Since(start))
		}
	})
}

func FuzzAnswer(f *testing.F) {
	e := endpoint(1, 1)
	f.Add([]byte(`{"epoch":1}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := e.verify("challenge", text); !errors.Is(err, ErrForged) {
			t.Fatalf("%q was not refused", text)
		}
		if _, err := e.verify("challenge", append(e.mac("challenge", text), text...)); errors.Is(err, ErrForged) {
			t.Fatalf("%q was refused with its own HMAC", text)
		}
	})
}
