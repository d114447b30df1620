package node

import (
	"bytes"
	"context"
	"crypto/tls"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/throttle"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeader     = 32 << 10
	// stopTimeout is how long requests get to finish, and then tabs to hear that the server is stopping.
	stopTimeout = time.Second
)

type httpServer struct {
	*http.Server
	// requests includes WebSockets, which Shutdown does not wait for.
	requests sync.RWMutex
}

// newPublicServer must serve a [throttle.Lobby]. Its routes admit those who authenticate.
func newPublicServer(routes *api.Server) *httpServer {
	handler := routes.Handler()
	s := newHTTPServer(routes.Log, func(w http.ResponseWriter, r *http.Request) {
		throttle.Attribute(r.Context(), routes.Proxies.Client(r))
		handler.ServeHTTP(w, r)
	})
	s.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			guestOf(conn).Idle()
		}
	}
	return s
}

// noCrowd is for the lobbies that relays do not come through.
func noCrowd(context.Context) (int, error) { return 0, nil }

var errNotANode = problem.New(problem.Unauthenticated, "The peer is not a node of this Deployment.")

// newPeerServer must serve TLS over a [throttle.Lobby]. Only a node gets through that handshake.
func newPeerServer(routes *api.Server) *httpServer {
	handler := routes.PeerHandler()
	s := newHTTPServer(routes.Log, func(w http.ResponseWriter, r *http.Request) {
		throttle.Admit(r.Context())
		handler.ServeHTTP(w, r)
	})
	s.ConnState = func(conn net.Conn, state http.ConnState) {
		if secure, ok := conn.(*tls.Conn); ok && state == http.StateClosed && !secure.ConnectionState().HandshakeComplete {
			// Without TLS, there is no way to tell it.
			_ = routes.Gate.Settle(context.Background(), throttle.Attempt{Entrance: throttle.Peer, From: guestOf(conn).Address()}, errNotANode)
		}
	}
	return s
}

func guestOf(conn net.Conn) *throttle.Guest {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	guest, _ := conn.(*throttle.Guest)
	return guest
}

// errorLog takes net/http's lines. Strangers' failed handshakes must not crowd out the others.
type errorLog struct{ all, handshakes zerolog.Logger }

func (l errorLog) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		return l.handshakes.Write(line)
	}
	return l.all.Write(line)
}

func newHTTPServer(log zerolog.Logger, handle http.HandlerFunc) *httpServer {
	s := &httpServer{}
	s.Server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.RLock()
			defer s.requests.RUnlock()
			handle(w, r)
		}),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			guest := guestOf(conn)
			return api.ConnContext(guest.Context(ctx), guest.Conn)
		},
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          stdlog.New(errorLog{log, throttle.Sparing(log)}, "", 0),
	}
	return s
}

// finishCalls takes no more connections, and waits for all but WebSockets.
func (s *httpServer) finishCalls() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	_ = s.Shutdown(ctx)
}

func (s *httpServer) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	go func() {
		s.requests.Lock()
		defer s.requests.Unlock()
		cancel()
	}()
	<-ctx.Done()
	_ = s.Close()
}
