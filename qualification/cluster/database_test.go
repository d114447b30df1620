package cluster

import (
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestShortOutagesDisturbNoTerminal(t *testing.T) {
	const outage = 7 * time.Second // of a 15 s lease
	p := newPair(t)
	tab, typed := p.write(p.b), ""
	keepTyping := func(since time.Time) {
		for ticks := time.Tick(100 * time.Millisecond); time.Since(since) < outage; <-ticks {
			tab.Type(p.pane, "x")
			typed += "x"
			rig.WaitReceived(t, p.received, typed)
		}
	}
	pool := p.DB.Pool()
	waitRenewed := func() {
		since := time.Now()
		rig.Eventually(t, "both leases are renewed", func() (renewed bool) {
			_ = pool.QueryRow(t.Context(), `SELECT count(*) = 2 FROM incarnations WHERE expires_at - interval '15 s' > $1`, since).Scan(&renewed)
			return renewed
		})
	}

	// Every connection dies without a word, as in a failover.
	resume := p.DB.Silence()
	keepTyping(time.Now())
	resume()
	waitRenewed()

	// PostgreSQL's recovery is part of this one.
	p.DB.Kill()
	keepTyping(time.Now().Add(-3 * time.Second))
	p.DB.Start()
	waitRenewed()

	tab.Type(p.pane, "!")
	rig.WaitReceived(t, p.received, typed+"!")
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 1)
}

func TestEveryNodeReturnsAfterALongOutage(t *testing.T) {
	p := newPair(t, rig.ShortLease...)
	tab := p.write(p.b)
	resume := p.DB.Silence()
	tab.WaitEnd(problem.TemporarilyUnavailable)
	rig.Eventually(t, "no node is ready", func() bool { return !isReady(t, p.a) && !isReady(t, p.b) })
	resume()
	rig.Eventually(t, "every node is ready", func() bool { return isReady(t, p.a) && isReady(t, p.b) })
	p.b.WaitOnline("m", 1)
	p.write(p.b).Type(p.pane, "1")
	rig.WaitReceived(t, p.received, "1")
}
