package cluster

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// pingPeriod is half the default lease.
const pingPeriod = 7500 * time.Millisecond

// BenchmarkCrowd has all relays connect to one node at once. They then idle, and the node is restarted under them.
func BenchmarkCrowd(b *testing.B) {
	const size = 10_000
	rig.Once(b, fmt.Sprint(size, " relays"), func(b *testing.B) {
		var f figures
		defer f.print()
		c, node, db := newLoneNode(b)
		empty := spent(b, node, db)
		crowd, start := newCrowd(b, c, size), time.Now()
		crowd.waitAllAt(node)
		f.add("all in at first, s", time.Since(start).Seconds())

		for range runs {
			before := spent(b, node, db)
			time.Sleep(pingPeriod)
			after := spent(b, node, db)
			f.addRates("idle", before, after)
			f.add("idle: resident for each relay, KiB", (after.resident-empty.resident)/1024/size)
		}
		f.addRowSize(b, db, "machines", "routes")

		for range runs {
			before, dials := spent(b, node, db), crowd.dials.Load()
			node.Signal(syscall.SIGTERM)
			node.Succeeds()
			f.add("restart: SIGTERM to exit, s", time.Since(before.at).Seconds())
			node.Start()
			crowd.waitAllAt(node)
			f.add("restart: SIGTERM to all back, s", time.Since(before.at).Seconds())
			f.add("restart, for each relay: dials", float64(crowd.dials.Load()-dials)/size)
			before.cpu = 0 // it is a new process
			after := spent(b, node, db)
			f.addCosts("restart, for each relay", size, before, after)
			f.add("restart: resident for each relay, KiB", (after.resident-empty.resident)/1024/size)
		}
	})
}
