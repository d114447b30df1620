package node

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/api"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeader     = 32 << 10
	// stopTimeout is how long requests get to finish, and then tabs to hear that the server is stopping.
	stopTimeout = time.Second
)

func listen(ctx context.Context, flag, address string) (ownership.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return ownership.Listener{}, fmt.Errorf("%s is in use by another program, perhaps another OwlMux; stop it, or choose another port with %s", address, flag)
	}
	if err != nil {
		return ownership.Listener{}, fmt.Errorf("%w; give %s an address of this host and a port, such as 127.0.0.1:8080", err, flag)
	}
	tcp, _ := listener.(*net.TCPListener)
	return ownership.Listener{TCPListener: tcp}, nil
}

// dialAddress is how this host reaches the listener.
func dialAddress(listener net.Listener) string {
	address, _ := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return address.String()
}

type httpServer struct {
	*http.Server
	// requests includes WebSockets, which Shutdown does not wait for.
	requests sync.RWMutex
}

func newHTTPServer(handler http.Handler, log zerolog.Logger) *httpServer {
	s := &httpServer{}
	s.Server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.RLock()
			defer s.requests.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ConnContext:       api.ConnContext,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          stdlog.New(log, "", 0),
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
