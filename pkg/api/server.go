// Package api owns OwlMux's HTTP and WebSocket interface, and its Go client.
// openapi.yaml and docs/api.md specify it. It decodes, authenticates and explains; it
// must not know tmux, SSH or the rules of ownership.
package api

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/handout"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// Server serves one node's API. It outlives incarnations.
type Server struct {
	Access  *access.Store
	Audit   *audit.Log
	Gate    *throttle.Gate
	Proxies throttle.Proxies
	// PublicURL is nil when each request's own Host is the origin.
	PublicURL *url.URL
	// Silence is the lease's length, and so how long a relay's link may carry nothing.
	Silence time.Duration
	// Fleet is the check of the lease at every acceptance. It returns the latest
	// incarnation's fleet, and an error too if that is fenced.
	Fleet func() (*fleet.Fleet, error)
	// Examine checks the disk, the database and its clock.
	Examine func(context.Context) doctor.Report
	// Started reports whether start-up has finished.
	Started func() bool
	Page    http.Handler
	Handout *handout.Handout
	Log     zerolog.Logger

	rolls  rolls
	waits  access.Shares
	spares spares
}

type socketKey struct{}

// ConnContext is for [http.Server], whose listener must be an [ownership.Listener].
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, socketKey{}, conn)
}

// Handler returns all the routes.
func (s *Server) Handler() http.Handler {
	s.rolls = s.newRolls()
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	if s.PublicURL != nil && s.PublicURL.Path != "" {
		return underPath(s.PublicURL.Path, mux)
	}
	return mux
}

func (s *Server) routes() map[string]http.Handler {
	metrics := promhttp.Handler()
	routes := map[string]http.Handler{
		anyPage:       s.Page,
		"GET /health": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }),
		"GET /ready":  http.HandlerFunc(s.ready),
		"GET /metrics": s.guarded(access.Observe, func(w http.ResponseWriter, r *http.Request, _ access.Caller, _ access.Target) {
			metrics.ServeHTTP(w, r)
		}),
		"GET /api/v1/openapi.yaml": s.guarded(access.Introduce, describe),
		anyAPI: s.guarded(access.Introduce, func(w http.ResponseWriter, r *http.Request, _ access.Caller, _ access.Target) {
			writeProblem(w, problem.New(problem.NotFound, "The API has no %s %.200q. See docs/api.md.", r.Method, r.URL.Path))
		}),

		"GET " + handout.ScriptPath: http.HandlerFunc(s.Handout.ServeScript),
		"GET " + handout.RelayPath:  http.HandlerFunc(s.Handout.ServeRelay),

		// These, and the streams, authenticate within their own protocols.
		"GET " + tunnel.ServePath: s.relay(func(f *fleet.Fleet, caller *tunnel.Caller, socket *ownership.Socket, _ string) error {
			return f.Serve(caller, socket)
		}),
		"GET " + tunnel.EnrollPath: s.relay(func(f *fleet.Fleet, caller *tunnel.Caller, _ *ownership.Socket, address string) error {
			return f.Enroll(caller, address, s.explain)
		}),
	}
	for name := range streams {
		routes["GET /api/v1/"+name] = s.attach(name)
	}
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed))
	for pattern, e := range s.endpoints() {
		// Only a change's reply can hold a secret, of which its compressed length would tell.
		if routes[pattern] = s.serve(pattern, e); strings.HasPrefix(pattern, http.MethodGet) {
			routes[pattern] = compress(routes[pattern])
		}
	}
	return routes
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
