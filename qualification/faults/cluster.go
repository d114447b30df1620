package faults

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

const (
	apiKey = "the-api-key-of-the-fault-harness"
	secret = "the-secret-of-the-fault-harness-"
)

var nodeNames = []string{"a", "b", "c"}

// example is the path of a file in deploy/cluster.
func example(file string) string { return filepath.Join(rig.Root(), "deploy/cluster", file) }

// exampleEnv is what the example's script needs. Later variables win.
func exampleEnv(databaseURL string, more ...string) []string {
	return append([]string{
		serverIn(rig.BinDir()), "OWLMUX_DATABASE_URL=" + databaseURL, "OWLMUX_API_KEY=" + apiKey, "OWLMUX_SECRET=" + secret,
	}, more...)
}

func serverIn(dir string) string { return "SERVER_DIR=" + dir }

func client(address string) api.Client {
	return api.Client{URL: &url.URL{Scheme: "http", Host: address}, Key: apiKey}
}

// startBalancer runs the example's HAProxy before three addresses, and returns its own.
func startBalancer(t testing.TB, nodes ...string) (*rig.Process, string) {
	address := rig.FreeAddress(t)
	env := []string{"BALANCER=" + address}
	for i, name := range nodeNames {
		env = append(env, "NODE_"+strings.ToUpper(name)+"="+nodes[i])
	}
	balancer := rig.Start(t, env, example("run"), "haproxy")
	waitHealthy(t, address)
	return balancer, address
}

func waitHealthy(t testing.TB, address string) {
	rig.Eventually(t, "HAProxy reaches a node", func() bool { return status("http://"+address+"/ready") == http.StatusOK })
}

// cluster is the example, with Machines, and all that watches it.
type cluster struct {
	t        testing.TB
	api      api.Client
	balancer *rig.Process
	nodes    []*node
	machines []*machine
	ledger   *ledger
	tap      *tap

	mu      sync.Mutex
	freezes []history.Freeze
}

// newCluster gives env to every node.
func newCluster(t testing.TB, env ...string) *cluster {
	c := &cluster{t: t, ledger: newLedger(t), tap: &tap{open: map[*history.Tunnel]*flow{}}}
	var fronts []string
	for _, name := range nodeNames {
		n := c.newNode(name, env)
		c.nodes, fronts = append(c.nodes, n), append(fronts, n.front.addr)
	}
	for _, n := range c.nodes {
		n.start()
	}
	c.ledger.startRecording()
	balancer, address := startBalancer(t, fronts...)
	c.balancer, c.api = balancer, client(address)
	return c
}

func (c *cluster) node(name string) *node { return c.nodes[slices.Index(nodeNames, name)] }

// buryDead resets the connections that faults left dead.
func (c *cluster) buryDead() {
	for _, n := range c.nodes {
		for _, l := range n.links() {
			l.resetAll(func(f *flow) bool { return f.dead })
		}
	}
}

// history gathers the record. The panes are read last, once nothing more is typed.
func (c *cluster) history(w *writers) *history.History {
	h := &history.History{Freezes: c.freezes}
	w.record(h)
	// Tunnels come before the ledger, which so has every claim and renewal that they rest on.
	c.tap.record(h)
	c.ledger.record(h)
	for _, m := range c.machines {
		for _, p := range m.panes {
			h.Panes = append(h.Panes, history.Pane{Name: p.name, Received: p.received(), Before: p.firstProcesses, After: p.processes()})
		}
	}
	return h
}
