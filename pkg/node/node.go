// Package node owns a server process's wiring: start-up, the succession of
// incarnations, and shutdown. It holds no rule of its own, and does not know
// the command line.
package node

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/web"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeader     = 32 << 10
	// stopTimeout is how long requests get to hear that the server is stopping.
	stopTimeout = time.Second
)

// Config is a node's settings.
type Config struct {
	Name, Listen, DataDir string
	// DatabaseURL is empty for a private PostgreSQL.
	DatabaseURL string
	// PublicURL may be nil.
	PublicURL *url.URL
	// APIKey and Secret are generated into DataDir when empty.
	APIKey, Secret string
	Local          bool
	Timing         ownership.Timing
}

// needsDataDir is false for a node that keeps nothing of its own.
func (c Config) needsDataDir() bool {
	return c.DatabaseURL == "" || c.Local || c.APIKey == "" || c.Secret == ""
}

// Run serves until ctx ends. It calls ready once, with the address to open.
func Run(ctx context.Context, config Config, log zerolog.Logger, ready func(address string)) error {
	if err := config.Timing.Validate(); err != nil {
		return err
	}
	listener, err := listen(ctx, config.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	address := dialAddress(listener)

	var dir *embedded.Dir
	if config.needsDataDir() {
		if dir, err = embedded.OpenDir(config.DataDir); err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
	}
	invented, err := config.loadSecrets()
	if err != nil {
		return err
	}
	db, err := openDatabase(ctx, config, dir, log)
	if invented && errors.Is(err, catalog.ErrWrongSecret) {
		// It was stored first so that a crash could not lose it, and is of no use.
		_ = os.Remove(filepath.Join(config.DataDir, secretFile))
	}
	if err != nil {
		return err
	}
	defer db.close()
	if dir != nil {
		if err := writeAddress(config.DataDir, address); err != nil {
			return err
		}
	}

	lives := &succession{config: config, db: db, log: log}
	if err := lives.begin(ctx); err != nil {
		return fmt.Errorf("cannot obtain a lease from PostgreSQL: %w", err)
	}
	lives.registerMetrics()
	var started atomic.Bool
	server := newHTTPServer(&api.Server{
		APIKey: config.APIKey, PublicURL: config.PublicURL, Catalog: db.catalog, Ledger: db.ledger,
		Fleet: lives.current.Load, Started: started.Load, Page: web.Handler(), Log: log,
	})

	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(server.Serve(listener)) })
	running.Go(func() {
		lives.run(ctx)
		server.stop()
	})
	if config.Local {
		local := localMachine{config: config, dir: dir, address: address, catalog: db.catalog, lives: lives, log: log}
		if err := local.start(ctx, &running); err != nil {
			stop(err)
		}
	}
	if ctx.Err() == nil {
		started.Store(true)
		log.Info().Str("node", config.Name).Str("listen", listener.Addr().String()).Msg("ready")
		ready("http://" + address)
	}
	running.Wait()
	return context.Cause(ctx)
}

func listen(ctx context.Context, address string) (ownership.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return ownership.Listener{}, fmt.Errorf("%s is in use by another program, perhaps another OwlMux; stop it, or choose another port with --listen", address)
	}
	if err != nil {
		return ownership.Listener{}, fmt.Errorf("%w; give --listen an address of this host and a port, such as 127.0.0.1:8080", err)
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

func newHTTPServer(routes *api.Server) *httpServer {
	s, handler := &httpServer{}, routes.Handler()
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
		ErrorLog:          stdlog.New(routes.Log, "", 0),
	}
	return s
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
