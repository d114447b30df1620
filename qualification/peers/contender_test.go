package peers

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// The contenders.
const (
	owlMux    = "OwlMux"
	owlMuxHop = "OwlMux+hop"
	ttydSSH   = "ttyd+ssh+tmux"
	ttydLocal = "ttyd+tmux"
	zellijWeb = "Zellij"
	noClient  = "tmux alone"
)

// Every contender shows one session of this name and size.
const (
	session    = "work"
	cols, rows = 160, 45
)

var everyTerminal = []string{owlMux, ttydSSH, ttydLocal, zellijWeb}

func isMain(name string) bool { return name == owlMux || name == ttydSSH }

// A contender serves a shell to a browser.
type contender interface {
	// address is where its page is served.
	address() string
	// open leads a blank page to the shell, by way of url, and leaves it ready for typing.
	open(p *browser.Page, url string)
}

// A sharer shows tmux, to many at once.
type sharer interface {
	// leave takes the page off the session. One key or click of choose brings it back.
	leave(p *browser.Page) (choose func())
	// watch adds a viewer that speaks the protocol itself. Its await returns once it has been sent text.
	watch(url string) viewer
	// pid is the process that browsers talk to.
	pid() int
}

type viewer struct {
	await func(text string)
	close func()
}

// route is how far the server is from the browser, and from the Machine.
type route struct {
	name             string
	browser, machine rig.Distance
	// counted puts a link even where there is no distance, to count bytes.
	counted bool
}

var (
	narrow = rig.Distance{Delay: 10 * time.Millisecond, Rate: 2_000_000 / 8}

	loopback      = route{name: "loopback"}
	narrowBrowser = route{name: "browser on 2 Mbit", browser: narrow}
	narrowMachine = route{name: "Machine on 2 Mbit", machine: narrow}
	counted       = route{counted: true}
)

func (r route) link(b *testing.B, address string, distance rig.Distance) *rig.Link {
	if distance == (rig.Distance{}) && !r.counted {
		return &rig.Link{Addr: address}
	}
	return rig.NewLink(b, address, distance)
}

// host is a contender with its own tmux, sshd and links.
type host struct {
	contender
	name string
	b    *testing.B
	// Zellij uses only its directory.
	tmux                     *rig.Tmux
	browserLink, machineLink *rig.Link
}

func chosen(name string) bool {
	only := os.Getenv("OWLMUX_BENCH_ONLY")
	return only == "" || slices.Contains(strings.Split(only, ","), name)
}

func newShell(b *testing.B) *rig.Tmux {
	tmux := rig.NewTmux(b)
	tmux.NewShell(session)
	return tmux
}

// fixSize is for a window that no page sizes.
func fixSize(tmux *rig.Tmux) {
	tmux.Run("resize-window", "-t", session, "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// startHosts starts those of the named contenders that were chosen.
func startHosts(b *testing.B, r route, names ...string) (hosts []*host) {
	for _, name := range names {
		if !chosen(name) {
			continue
		}
		h := &host{name: name, b: b, tmux: newShell(b)}
		switch name {
		case owlMux, owlMuxHop:
			h.contender, h.machineLink = startOwlMux(b, h.tmux, r, name == owlMuxHop)
		case ttydSSH:
			h.contender, h.machineLink = startTtydOverSSH(b, h.tmux, r)
		case ttydLocal:
			h.contender = startTtyd(b, attachCommand(h.tmux))
		case zellijWeb:
			h.contender = startZellij(b, h.tmux.Dir)
		}
		h.browserLink = r.link(b, h.address(), r.browser)
		hosts = append(hosts, h)
	}
	return hosts
}

func (h *host) url() string { return "http://" + h.browserLink.Addr }

func (h *host) sharer() sharer { return h.contender.(sharer) }
