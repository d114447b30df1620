// Package handout owns how a relay gets onto a Machine: the line to paste, the
// script that it runs, and the binaries that the script downloads. All that it
// serves is public. It must not know Machines, keys or the database.
package handout

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/pkg/throttle"
)

// The routes.
const (
	ScriptPath = "/install.sh"
	RelayPath  = "/relays/{file}"
)

// A download keeps its seat in the lobby, which bounds how many there are in all.
// No limit here is on that number, since strangers could then shut a Machine out.
const (
	downloadsPerClient = 8
	// bytesPerSecond is shared by all downloads, which take turns by the chunk.
	bytesPerSecond = 16 << 20
	chunk          = 32 << 10
	// downloadTimeout is enough for 40 kbit/s.
	downloadTimeout = 30 * time.Minute
)

//go:embed install.sh
var script string

// Handout serves the script and the relays.
type Handout struct {
	shelf     shelf
	proxies   throttle.Proxies
	downloads throttle.Tally
	bandwidth *rate.Limiter
}

// New hands out the relays in dir, including those that are put there later.
func New(dir string, proxies throttle.Proxies) *Handout {
	return &Handout{shelf: shelf{dir: dir, known: map[string]*binary{}}, proxies: proxies, bandwidth: rate.NewLimiter(bytesPerSecond, bytesPerSecond/4)}
}

// ServeScript echoes nothing of the request: the script learns the server's URL from its arguments.
func (h *Handout) ServeScript(w http.ResponseWriter, _ *http.Request) {
	var sums strings.Builder
	for _, name := range relayNames {
		if relay, err := h.shelf.find(name); err == nil {
			fmt.Fprintf(&sums, "\n%x  %s", relay.sum, name)
		}
	}
	describe(w, "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, strings.Replace(script, "@RELAYS@", sums.String()+"\n", 1))
}

// ServeRelay sends one relay, compressed.
func (h *Handout) ServeRelay(w http.ResponseWriter, r *http.Request) {
	done, ok := h.downloads.Take(h.proxies.Client(r), downloadsPerClient)
	if !ok {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "This address has too many downloads under way. Try again.", http.StatusTooManyRequests)
		return
	}
	defer done()
	name, compressed := strings.CutSuffix(r.PathValue("file"), ".gz")
	var content []byte
	if relay, err := h.shelf.find(name); err == nil && compressed {
		content = relay.gzipped()
	}
	if content == nil {
		http.Error(w, "The server has no such relay. install.sh lists those that it has, and `make relays` builds more.", http.StatusNotFound)
		return
	}
	describe(w, "application/gzip")
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTimeout))
	for r.Method != http.MethodHead && len(content) > 0 && h.bandwidth.WaitN(r.Context(), chunk) == nil {
		n, err := w.Write(content[:min(chunk, len(content))])
		if err != nil {
			return
		}
		content = content[n:]
	}
}

func describe(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	// A cache could pair one build's script with another's relay.
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}
