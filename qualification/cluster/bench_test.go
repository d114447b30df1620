package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkDrain takes one sample of each size, whatever -benchtime says.
func BenchmarkDrain(b *testing.B) {
	for _, size := range []int{1000, 5000} {
		b.Run(fmt.Sprint(size, " Machines"), func(b *testing.B) {
			c := rig.NewCluster(b, 3)
			crowd := newCrowd(b, c, size)
			crowd.waitAllAt(c.Nodes[0])
			crowd.sendTo(c.Nodes...)
			var drained time.Duration
			for b.Loop() {
				if start := time.Now(); drained == 0 {
					c.Nodes[1].CLI("", "drain", "a").Succeeds()
					drained = time.Since(start)
				}
			}
			gaps := crowd.waitAllAt(c.Nodes[1:]...)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(drained.Seconds(), "drain-s")
			b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "median-offline-ms")
			b.ReportMetric(gaps[len(gaps)-1].Seconds()*1000, "worst-offline-ms")
		})
	}
}

// BenchmarkHop compares the same work at the owner and through another node.
func BenchmarkHop(b *testing.B) {
	p := newPair(b)
	tmux := p.machine.Tmux
	pane := tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.NewSession("sink", "stty raw -echo; exec cat >/dev/null")
	tmux.Run("set", "-g", "history-limit", "100000")
	tmux.WaitFor(tmux.NewSession("log", "seq -f 'line %g of a long build log' 100000; cat"), "100000")
	session, large := p.a.Session("m", "echo").Identity, strings.Repeat("fifteen letters\n", 1000<<10/16)

	for _, via := range []struct {
		name string
		*rig.Server
	}{{"at the owner", p.a}, {"through the hop", p.b}} {
		tab := via.Attach("m", "echo")
		tab.TakeOver(200, 50)
		var seen int
		rig.Measure(b, "echo "+via.name, func() { tab.Look(func(v *rig.View) { seen = v.Bytes }) }, func() {
			tab.Type(pane, "x")
			tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
		})
		rig.Measure(b, "first screen "+via.name, nil, func() { via.Open("m", session).WaitLive() })
		rig.Measure(b, "sessions list "+via.name, nil, func() { via.CLI("", "sessions", "list", "m").Succeeds() })
		rig.Measure(b, "pane capture of 100,000 rows "+via.name, nil, func() { via.CLI("", "pane", "capture", "m", "log", "--history", "100000").Succeeds() })
		rig.Measure(b, "pane send of 1000 KiB "+via.name, nil, func() { via.CLI(large, "pane", "send", "m", "sink", "--take-over").Succeeds() })
	}
}

// BenchmarkCrowd has all relays connect to one node at once, from one address. It takes one sample of each size.
func BenchmarkCrowd(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size, " relays"), func(b *testing.B) {
			// The rig's proxy to the database would starve in this process, beside the relays.
			c := rig.NewCluster(b, 0)
			node := rig.NewServer(b, "--node", "a", "--database-url", c.DB.Pool().Config().ConnString())
			node.Name, c.Nodes = "a", []*rig.Server{node}
			var admitted time.Duration
			for b.Loop() {
				if admitted == 0 {
					crowd, start := newCrowd(b, c, size), time.Now()
					crowd.waitAllAt(node)
					admitted = time.Since(start)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(admitted.Seconds(), "all-in-s")
			b.ReportMetric(node.Metrics()[`owlmux_unauthenticated_evictions_total{listener="public"}`], "evictions")
		})
	}
}
