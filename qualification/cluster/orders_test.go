package cluster

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

const staysOut = "stays out until it is restarted"

func TestDrainMovesMachinesAndKeepsTheNodeOut(t *testing.T) {
	p := newPair(t, rig.ShortLease...)
	tab := p.write(p.a)
	tab.Type(p.pane, "1")
	rig.WaitReceived(t, p.received, "1")
	p.link.Steer(p.b.API.URL.Host)

	p.b.CLI("", "drain", "nobody").Fails("[not_found]", "nodes list")
	p.b.CLI("", "drain", " A ").Succeeds()
	rig.WantEqual(t, "ready", isReady(t, p.a), false)
	rig.WantEqual(t, "state", p.a.Node("a").State, "drained")
	tab.WaitEnd(problem.TemporarilyUnavailable)
	p.b.WaitOnline("m", 1)

	// What a load balancer still sends its way is served.
	p.a.CLI("2", "pane", "send", "m", "work").Succeeds()
	rig.WaitReceived(t, p.received, "12")

	// A new lease is no way back in.
	resume := p.a.DB.Silence()
	p.a.WaitFor("lease lost")
	resume()
	p.a.WaitFor(staysOut)
	rig.WantEqual(t, "ready", isReady(t, p.a), false)
	p.a.CLI("", "machines", "list", "--retry-for", "0s").Fails("[temporarily_unavailable]", "drained", "restart")

	p.a.Interrupt()
	p.a.Start()
	rig.WantEqual(t, "state after a restart", p.b.Node("a").State, "serving")
	rig.WantEqual(t, "nodes", len(rig.Must(p.b.API.Nodes(t.Context()))(t)), 2)
}

func TestOrdersNeedNoWayToTheNode(t *testing.T) {
	for verb, state := range map[string]string{"drain": "drained", "fence": "fenced"} {
		t.Run(verb, func(t *testing.T) {
			p := newPair(t)
			p.link.Steer(p.b.API.URL.Host)
			p.a.Peer.Redirect("")
			p.b.CLI("", verb, "a").Succeeds()
			p.b.WaitOnline("m", 1)
			rig.WantEqual(t, "state", p.b.Node("a").State, state)
			rig.WantEqual(t, "ready", isReady(t, p.a), false)

			// The last node can be told through itself.
			last := p.b.CLI("", verb, "b")
			last.Succeeds()
			last.WaitFor("No node is serving")
		})
	}
}

// With an hour's lease, only the hop can bring the news in time.
func TestOrdersDoNotWaitForARenewal(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.b.CLI("", "fence", "a").Succeeds()
	p.a.WaitFor(staysOut)
	p.a.CLI("", "machines", "list", "--retry-for", "0s").Fails("operator fenced")
}

func TestFenceWaitsOutAFrozenNodesLease(t *testing.T) {
	p := newPair(t, rig.ShortLease...)
	p.link.Steer(p.b.API.URL.Host)
	p.a.Signal(syscall.SIGSTOP)
	pool := p.DB.Pool()
	leaseEnd := func() (ends time.Time, over bool) {
		rig.Check(t, pool.QueryRow(t.Context(),
			`SELECT expires_at, expires_at <= now() FROM incarnations i JOIN nodes n ON n.id = node_id WHERE name = 'a'`).Scan(&ends, &over))
		return ends, over
	}
	before, _ := leaseEnd()

	fence := p.b.CLI("", "fence", "a")
	fence.Succeeds()
	fence.WaitFor("a: Machines left: 1")
	if after, over := leaseEnd(); after.Before(before) || !over {
		t.Fatalf("the lease was to end at %s, and ends at %s; over: %t", before, after, over)
	}
	p.b.WaitOnline("m", 1)
	p.a.Signal(syscall.SIGCONT)
	p.a.WaitFor(staysOut)
	rig.WantEqual(t, "state", p.b.Node("a").State, "fenced")
}

func TestSIGTERMDrains(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.link.Steer(p.b.API.URL.Host)
	tab := p.b.Attach("m", "work")
	p.a.Signal(syscall.SIGTERM)
	tab.WaitEnd(problem.TemporarilyUnavailable)
	tab.Look(func(v *rig.View) {
		if !strings.Contains(v.End.Message, "drained") {
			t.Errorf("the tab was told %q", v.End.Message)
		}
	})
	p.b.CLI("1", "pane", "send", "m", "work", "--retry-for", "1m").Succeeds()
	p.a.Succeeds()
	rig.WaitReceived(t, p.received, "1")
	rig.WantEqual(t, "nodes", len(rig.Must(p.b.API.Nodes(t.Context()))(t)), 1)
}

func TestSIGTERMWithoutTheDatabaseStillDrains(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	tab := p.a.Attach("m", "work")
	p.a.DB.Redirect("")
	p.a.Signal(syscall.SIGTERM)
	tab.Wait("it ends with a drain", func(v *rig.View) bool { return v.End != nil && strings.Contains(v.End.Message, "drained") })
	p.a.Succeeds()
}

func TestNodesOfOneNameAreToldApart(t *testing.T) {
	c := rig.NewCluster(t, 1)
	first, twin := c.Nodes[0].Node("a"), c.AddNode("a")
	twin.CLI("", "drain", "a").Fails("[conflict]", first.ID.String())
	twin.CLI("", "drain", first.ID.String()).Succeeds()
	rig.WantEqual(t, "the first is ready", isReady(t, c.Nodes[0]), false)
	rig.WantEqual(t, "its twin is ready", isReady(t, twin), true)
}
