package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// newCluster's leases outlast the test, so a node that is cut off or killed keeps its Machines until the test says otherwise.
func newCluster(t *testing.T, nodes int) *rig.Cluster {
	return rig.NewCluster(t, nodes, "--lease-ttl", "10m")
}

// expireLease spares the test the wait for a dead node's lease.
func expireLease(t *testing.T, cluster *rig.Cluster, node string) {
	rig.Must(cluster.DB.Pool().Exec(t.Context(),
		`UPDATE incarnations SET expires_at = now() WHERE node_id IN (SELECT id FROM nodes WHERE name = $1)`, node))(t)
}

// signInThrough opens the page behind a balancer.
func signInThrough(t *testing.T, node *rig.Server) (*Page, *balancer) {
	front := newBalancer(t, node)
	p := Open(t, front.URL, Desktop)
	p.EnterKey(node.API.Key)
	p.WaitFor("button", "Sign out")
	return p, front
}

// waitWithin waits until the element that selector finds shows each of the phrases.
func waitWithin(p *Page, selector string, phrases ...string) {
	p.t.Helper()
	p.Wait(func() error {
		text := Eval[string](p, `(selector) => document.querySelector(selector)?.innerText ?? ""`, selector)
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				return fmt.Errorf("%s shows %q, without %q", selector, text, phrase)
			}
		}
		return nil
	})
}

func waitNode(p *Page, name, state string, phrases ...string) {
	p.t.Helper()
	p.WaitDescription("heading", name, state)
	waitWithin(p, "[data-node="+name+"]", phrases...)
}

func waitTextGone(p *Page, text string) {
	p.t.Helper()
	waitEqual(p, "whether the page shows "+text, false, func() bool { return strings.Contains(p.Text(), text) })
}
