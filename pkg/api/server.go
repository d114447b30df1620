// Package api owns OwlMux's HTTP and WebSocket interface, and its Go client.
// docs/api.md is its specification. It decodes, authenticates and explains; it
// must not know tmux, SSH or the rules of ownership.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const (
	requestTimeout = time.Minute
	// queryTimeout bounds a request that needs only the database.
	queryTimeout = 10 * time.Second

	maxJSON = 16 << 10
	// MaxSend is the most that one request may type.
	MaxSend = 1 << 20
)

// Server serves one node's API. It outlives incarnations.
type Server struct {
	APIKey string
	// PublicURL is nil when each request's own Host is the origin.
	PublicURL *url.URL
	Catalog   *catalog.Catalog
	Ledger    *ownership.Postgres
	// Fleet returns the latest incarnation's, which may be fenced.
	Fleet func() *fleet.Fleet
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
		mux.Handle(pattern, s.withKey(s.serve(e)))
	}
	mux.Handle("/api/", s.withKey(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, problem.New(problem.NotFound, "The API has no %s %.200q. See docs/api.md.", r.Method, r.URL.Path))
	})))
	return mux
}

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	if _, err := s.serving(); err != nil {
		writeProblem(w, s.explain(err))
	} else if !s.Started() {
		writeProblem(w, problem.New(problem.TemporarilyUnavailable, "The server is starting. Try again.").After(time.Second))
	} else {
		_, _ = io.WriteString(w, "ready\n")
	}
}

// serving is the check of the lease at every acceptance.
func (s *Server) serving() (*fleet.Fleet, error) {
	f := s.Fleet()
	return f, f.Incarnation.Check()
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

// endpoint is an authenticated request and its JSON reply.
type endpoint struct {
	status  int
	timeout time.Duration
	handle  func(*fleet.Fleet, *http.Request) (any, error)
}

func (s *Server) serve(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), e.timeout, problem.ErrBusy)
		defer cancel()
		var reply any
		f, err := s.serving()
		if err == nil {
			reply, err = e.handle(f, r.WithContext(ctx))
		}
		if err != nil {
			writeProblem(w, s.explain(err))
			return
		}
		writeJSON(w, e.status, reply)
	})
}

func readBody(r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem.New(problem.TooLarge, "The request is larger than %d KiB, so nothing was done. Send less at a time.", limit>>10)
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "The request was cut short, so nothing was done. Send it again.")
	}
	return body, nil
}

// readJSON takes an empty body for an empty object.
func readJSON(r *http.Request, into any) error {
	body, err := readBody(r, maxJSON)
	if err != nil || strings.TrimSpace(string(body)) == "" {
		return err
	}
	return decodeJSON(body, into)
}

// decodeJSON refuses unknown fields, since a misspelt one would be ignored in silence.
func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(text), "\ufeff")))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, rest := decoder.Token(); err == nil && !errors.Is(rest, io.EOF) {
		err = errors.New("more follows the object")
	}
	if err != nil {
		return problem.New(problem.Invalid, "That is not the JSON expected here: %.200v. See docs/api.md.", err)
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	if status != http.StatusNoContent {
		_ = json.NewEncoder(w).Encode(reply)
	}
}
