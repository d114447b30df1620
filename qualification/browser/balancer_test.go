package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// balancer stands before the nodes. The test chooses where each request goes, and can count them.
// It lets no spare socket through, so that each try to attach is a request.
type balancer struct {
	URL string

	mu       sync.Mutex
	node     *rig.Server
	detours  map[string][]http.Handler
	arrivals map[string][]time.Time
}

func newBalancer(t *testing.T, node *rig.Server) *balancer {
	b := &balancer{node: node, detours: map[string][]http.Handler{}, arrivals: map[string][]time.Time{}}
	server := httptest.NewServer(b)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	b.URL = server.URL
	return b
}

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("spare") {
		badGateway(w)
		return
	}
	request := r.Method + " " + r.URL.Path
	b.mu.Lock()
	b.arrivals[request] = append(b.arrivals[request], time.Now())
	handler := forwardTo(b.node)
	if detours := b.detours[request]; len(detours) > 0 {
		handler, b.detours[request] = detours[0], detours[1:]
	}
	b.mu.Unlock()
	handler.ServeHTTP(w, r)
}

// use sends later requests to another node, and leaves open connections where they are.
func (b *balancer) use(node *rig.Server) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.node = node
}

// detour gives the next requests such as "GET /path" to these handlers, one each, and restarts their count.
func (b *balancer) detour(request string, handlers ...http.Handler) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.detours[request], b.arrivals[request] = handlers, nil
}

func (b *balancer) seen(request string) []time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.arrivals[request]
}

func (b *balancer) requireSeen(t *testing.T, request string, want int) {
	t.Helper()
	if got := len(b.seen(request)); got != want {
		t.Fatalf("%s arrived %d times, not %d", request, got, want)
	}
}

func forwardTo(node *rig.Server) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(node.API.URL)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { badGateway(w) }
	return proxy
}

// after keeps a request waiting until gate is closed.
func after(gate <-chan struct{}, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

// loseReply lets the node act on a request, and then fails in its place.
func loseReply(node *rig.Server, fail func(http.ResponseWriter)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		forwardTo(node).ServeHTTP(httptest.NewRecorder(), r)
		fail(w)
	})
}

func badGateway(w http.ResponseWriter) {
	http.Error(w, "<h1>502 Bad Gateway</h1>", http.StatusBadGateway)
}

func hangUp(http.ResponseWriter) { panic(http.ErrAbortHandler) }
