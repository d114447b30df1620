package cluster

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkDrain moves idle relays from one node to another, of two that they dial in turn. The page drains by HTTP.
func BenchmarkDrain(b *testing.B) {
	for _, size := range []int{10, 100, 1000} {
		rig.Once(b, fmt.Sprint(size, " Machines"), func(b *testing.B) {
			var f figures
			defer f.print()
			c := rig.NewCluster(b, 2)
			from, to := c.Nodes[0], c.Nodes[1]
			machines := addMachines(b, c.DB.Pool(), "crowd-", size)
			ways := []struct {
				name  string
				drain func()
			}{
				{"the command", func() { to.CLI("", "drain", from.Name).Succeeds() }},
				{"HTTP", func() {
					rig.Must(to.API.Drain(b.Context(), from.Name))(b)
					rig.Eventually(b, "the node is drained", func() bool { return to.Node(from.Name).State == "drained" })
				}},
				{"SIGTERM", func() { from.Signal(syscall.SIGTERM); from.Succeeds() }},
			}
			if size >= 1000 {
				// The pace sets the time, so the ways do not differ.
				ways = ways[:1]
			}
			for _, way := range ways {
				for range runs {
					// Relays that were dropped a moment ago would wait longer.
					crowd := crowdOf(b, c, machines, noSSHD)
					crowd.waitAllAt(from)
					crowd.sendTo(from, to)
					start := time.Now()
					way.drain()
					f.add("by "+way.name+", s", time.Since(start).Seconds())
					gaps := crowd.waitAllAt(to)
					f.add("a Machine is offline, median ms", milliseconds(gaps[len(gaps)/2]))
					f.add("a Machine is offline, worst ms", milliseconds(gaps[len(gaps)-1]))
					crowd.stop()
					from.Signal(syscall.SIGTERM)
					from.Succeeds()
					from.Start()
				}
			}
		})
	}
}
