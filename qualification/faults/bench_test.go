package faults

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkFailover times, at the example's own L and S, from a fault under typing until a new tab
// has attached through HAProxy, taken control, and had a key read by the pane's program.
// "claimed" is the part before the SSH login, whose cost depends on the account's shell.
func BenchmarkFailover(b *testing.B) {
	const slow, quick = 5, 15
	restart := func(n *node, signal syscall.Signal) func() {
		return func() {
			n.Signal(signal)
			n.ended()
			n.start()
		}
	}
	failover(b, "kill", slow, func(_ *cluster, n *node) func() {
		n.Signal(syscall.SIGKILL)
		n.ended()
		return n.start
	})
	failover(b, "freeze", slow, func(_ *cluster, n *node) func() {
		n.Signal(syscall.SIGSTOP)
		return func() { n.Signal(syscall.SIGCONT) }
	})
	failover(b, "drain", quick, func(c *cluster, n *node) func() {
		rig.Must(c.api.Drain(c.t.Context(), n.name))(c.t)
		return restart(n, syscall.SIGTERM)
	})
	failover(b, "sigterm", quick, func(_ *cluster, n *node) func() {
		n.Signal(syscall.SIGTERM)
		return restart(n, 0)
	})
	failover(b, "silent-relay-link", slow, func(c *cluster, _ *node) func() {
		_, flows := c.tap.served()
		flows[0].kill()
		return c.buryDead
	})
}

// failover takes at most the given number of samples, whatever -benchtime says.
func failover(b *testing.B, name string, samples int, fault func(c *cluster, owner *node) (mend func())) {
	b.Run(name, func(b *testing.B) {
		c := newCluster(b)
		m := c.addMachine("box", 1)
		var claims, times []time.Duration
		for b.Loop() {
			if len(times) < samples {
				claimed, usable := timeFailover(c, m, fault)
				claims, times = append(claims, claimed), append(times, usable)
			}
		}
		slices.Sort(claims)
		slices.Sort(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(times)), "samples")
		b.ReportMetric(claims[len(claims)/2].Seconds()*1000, "claimed-median-ms")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(slices.Max(times).Seconds()*1000, "worst-ms")
	})
}

func timeFailover(c *cluster, m *machine, fault func(*cluster, *node) func()) (claimed, usable time.Duration) {
	rig.Eventually(c.t, "every node is ready", func() bool { return !slices.ContainsFunc(c.nodes, func(n *node) bool { return !n.ready() }) })
	old := c.newWriters()
	old.keepTyping(m)
	// The fault comes to a settled relay, at any point between two renewals or pings.
	time.Sleep(2500*time.Millisecond + rand.N(5*time.Second))
	owners, before := c.tap.served()

	start := time.Now()
	mend := fault(c, c.node(owners[0]))
	// No earlier, or the key might still go through the old owner.
	rig.Eventually(c.t, "a new tunnel is admitted", func() bool {
		_, now := c.tap.served()
		return slices.ContainsFunc(now, func(f *flow) bool { return !slices.Contains(before, f) })
	})
	claimed = time.Since(start)
	old.stopTyping()
	w, mark := c.newWriters(), time.Now().UnixMicro()
	w.last.Store(mark)
	w.keepTyping(m)
	rig.Eventually(c.t, "the program reads a key", func() bool { return m.panes[0].hasReadAfter(history.Token(mark)) })
	usable = time.Since(start)

	w.stop()
	mend()
	old.stop()
	return claimed, usable
}
