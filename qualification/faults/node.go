package faults

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// node is one of the example's nodes, with a link in each of its ways in and out.
type node struct {
	name                  string
	front, peer, database *link

	// busy is held by a fault that works on the process.
	busy sync.Mutex
	*rig.Process
	lives []*rig.Process

	t   testing.TB
	env []string
}

func (c *cluster) newNode(name string, env []string) *node {
	n := &node{
		t: c.t, name: name,
		front:    newLink(c.t, rig.FreeAddress(c.t), c.tap.watch(name)),
		peer:     newLink(c.t, rig.FreeAddress(c.t), nil),
		database: newLink(c.t, c.ledger.Addr, c.ledger.watch),
	}
	n.database.accept()
	n.env = exampleEnv(strings.Replace(c.ledger.URL, c.ledger.Addr, n.database.addr, 1), append([]string{
		"NODE_" + strings.ToUpper(name) + "=" + n.front.target,
		"PEER_" + strings.ToUpper(name) + "=" + n.peer.target,
		"OWLMUX_PEER_ADVERTISE=" + n.peer.addr,
		"OWLMUX_LOG_LEVEL=debug",
	}, env...)...)
	return n
}

func (n *node) links() []*link { return []*link{n.front, n.peer, n.database} }

// start does what a service manager would: a node that finds no database exits, and is started again.
func (n *node) start() {
	n.front.accept()
	n.peer.accept()
	var started time.Time
	rig.Eventually(n.t, "node "+n.name+" starts", func() bool {
		if (n.Process == nil || n.Exited()) && time.Since(started) > 300*time.Millisecond {
			n.Process, started = rig.Start(n.t, n.env, example("run"), n.name), time.Now()
			n.lives = append(n.lives, n.Process)
		}
		return strings.Contains(n.Stdout(), "is ready")
	})
}

// ended waits for the process's end, and returns its status.
func (n *node) ended() int {
	status := n.Wait()
	n.front.refuse()
	n.peer.refuse()
	return status
}

func (n *node) ready() bool { return status("http://"+n.front.target+"/ready") == http.StatusOK }

// status is that of a GET, or 0 if there is no answer.
func status(url string) int {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}
