// Package api owns OwlMux's HTTP and WebSocket interface, and its Go client.
// docs/api.md is its specification. It decodes, authenticates and explains; it
// must not know tmux, SSH or the rules of ownership.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// theKey is the caller who showed the API key.
const theKey = "api-key"

// Server serves one node's API. It outlives incarnations.
type Server struct {
	APIKey string
	// PublicURL is nil when each request's own Host is the origin.
	PublicURL *url.URL
	// Silence is how long a relay's link may carry nothing.
	Silence time.Duration
	// Fleet is the check of the lease at every acceptance. It returns the latest
	// incarnation's fleet, and an error too if that is fenced.
	Fleet func() (*fleet.Fleet, error)
	// Started reports whether start-up has finished.
	Started func() bool
	Page    http.Handler
	Log     zerolog.Logger
}

type socketKey struct{}

// ConnContext is for [http.Server], whose listener must be an [ownership.Listener].
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, socketKey{}, conn)
}

// Handler returns all the routes.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", s.Page)
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /ready", s.ready)
	mux.Handle("GET /metrics", s.withKey(promhttp.Handler()))

	// These authenticate within their own protocols.
	mux.HandleFunc("GET /api/v1/attach", s.attach)
	mux.HandleFunc("GET "+tunnel.ServePath, s.relay((*fleet.Fleet).Serve))
	mux.HandleFunc("GET "+tunnel.EnrollPath, s.relay(func(f *fleet.Fleet, caller *tunnel.Caller, _ *ownership.Socket) error {
		return f.Enroll(caller, s.explain)
	}))

	for pattern, e := range s.endpoints() {
		mux.Handle(pattern, s.withKey(gzhttp.GzipHandler(s.serve(pattern, e))))
	}
	mux.Handle("/api/", s.withKey(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, problem.New(problem.NotFound, "The API has no %s %.200q. See docs/api.md.", r.Method, r.URL.Path))
	})))
	return mux
}

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	if _, err := s.taking(); err != nil {
		writeProblem(w, s.explain(err))
	} else if !s.Started() {
		writeProblem(w, problem.New(problem.TemporarilyUnavailable, "The server is starting. Try again.").After(time.Second))
	} else {
		_, _ = io.WriteString(w, "ready\n")
	}
}

// taking is Fleet for new Machines, which a drain stops too.
func (s *Server) taking() (*fleet.Fleet, error) {
	f, err := s.Fleet()
	if err == nil {
		err = f.Incarnation.Ready()
	}
	return f, err
}

var errWrongKey = problem.New(problem.Unauthenticated,
	"That API key is not this server's. It is the server's OWLMUX_API_KEY, or the file api-key in its data directory.")

func (s *Server) authenticate(key string) error {
	// Hashes have one length, so the comparison's time tells nothing.
	given, want := sha256.Sum256([]byte(strings.TrimSpace(key))), sha256.Sum256([]byte(s.APIKey))
	if subtle.ConstantTimeCompare(given[:], want[:]) != 1 {
		return errWrongKey
	}
	return nil
}

func (s *Server) withKey(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		err := s.authenticate(key)
		if !strings.EqualFold(scheme, "Bearer") {
			err = problem.New(problem.Unauthenticated, "The request has no API key. Send the header \"Authorization: Bearer KEY\".")
		}
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, s.explain(err))
			return
		}
		next.ServeHTTP(w, r)
	})
}
