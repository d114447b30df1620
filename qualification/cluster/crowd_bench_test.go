package cluster

import (
	"fmt"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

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
