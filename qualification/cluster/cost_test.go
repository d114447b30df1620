package cluster

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// queries counts the statements that a node runs, each of which is one round
// trip. It leaves out a connection's set-up, the ping before an idle one is reused,
// and the upkeep, which runs by the clock.
type queries struct {
	proxy           *rig.Proxy
	renewals, other int
}

func countQueries(node *rig.Server) *queries {
	q := &queries{proxy: node.DB}
	node.DB.Tap(func() rig.Tap {
		var unread []byte
		var counter *int
		return func(isReply bool, b []byte) {
			if isReply {
				return
			}
			// A message is a type and a length that counts itself. The first has no type.
			if unread == nil && counter == nil {
				unread = []byte{0}
			}
			for unread = append(unread, b...); len(unread) >= 5 && len(unread) > int(binary.BigEndian.Uint32(unread[1:])); {
				length := 1 + binary.BigEndian.Uint32(unread[1:])
				kind, body := unread[0], string(unread[5:length])
				switch unread = unread[length:]; {
				case kind == 0 && strings.Contains(body, "owlmux-lease"):
					counter = &q.renewals
				case kind == 0 && strings.Contains(body, "owlmux-upkeep"):
					counter = new(int)
				case kind == 0:
					counter = &q.other
				case kind == 'E', kind == 'Q' && !strings.HasPrefix(body, "-- ping") && !strings.HasPrefix(body, "SET "):
					*counter++
				}
			}
		}
	})
	node.DB.Cut()
	return q
}

// take returns the counts since the last call.
func (q *queries) take() (renewals, other int) {
	q.proxy.Look(func() { renewals, other, q.renewals, q.other = q.renewals, q.other, 0, 0 })
	return renewals, other
}

// roundTrips returns how often the far side of a proxy answered during do. It is
// the least of three runs, since a heartbeat can add one.
func roundTrips(proxy *rig.Proxy, do func()) int {
	least := math.MaxInt
	for range 3 {
		trips := 0
		proxy.Tap(func() rig.Tap {
			asked := false
			return func(isReply bool, _ []byte) {
				if isReply && asked {
					trips++
				}
				asked = !isReply
			}
		})
		do()
		proxy.Look(func() { least = min(least, trips) })
	}
	return least
}

func TestRoundTrips(t *testing.T) {
	p := newPair(t)
	id, session := p.a.Machine("m").ID.String(), p.a.Session("m", "work").Identity
	atOwner, atIngress := countQueries(p.a), countQueries(p.b)
	for _, node := range p.Nodes {
		rig.Eventually(t, "the node has new connections", func() bool { return node.Machine("m").Online })
	}
	wantQueries := func(what string, owner, ingress int, do func()) {
		t.Helper()
		atOwner.take()
		atIngress.take()
		do()
		_, gotOwner := atOwner.take()
		_, gotIngress := atIngress.take()
		rig.WantEqual(t, "queries at the owner and the ingress for "+what, fmt.Sprint(gotOwner, gotIngress), fmt.Sprint(owner, ingress))
	}
	connections := 1
	disconnect := func() {
		p.machine.Relay.Interrupt()
		rig.Eventually(t, "the claim is released", func() bool { return strings.Count(p.a.Output(), "machine offline") == connections })
		connections++
	}

	wantQueries("a release", 1, 0, disconnect)
	// The relay's key; BEGIN, the claim and COMMIT.
	wantQueries("a claim", 4, 0, p.machine.StartRelay)
	// The upgrade with its challenge, and the signature with its verdict.
	rig.WantEqual(t, "a relay's round trips", roundTrips(p.link, func() { disconnect(); p.machine.StartRelay() }), 2)

	var tab *rig.Tab
	attachThrough := func(node *rig.Server) func() {
		return func() {
			tab = node.Open(id, session)
			tab.WaitLive()
		}
	}
	attachThrough(p.a)()
	wantQueries("an attach at the owner", 1, 0, attachThrough(p.a))
	wantQueries("an attach through the hop", 1, 1, attachThrough(p.b))
	// TLS, the challenge, the verdict, and the first screen. Its credit is not waited for.
	rig.WantEqual(t, "the hop's round trips", roundTrips(p.a.Peer, func() {
		tab = p.b.Dial()
		tab.Withhold(true)
		tab.Ask(p.b.API.Key, id, session)
		tab.WaitLive()
	}), 4)

	// Keys arrive while nothing at all comes back over the hop.
	tab.Withhold(false)
	tab.TakeOver(0, 0)
	p.a.Peer.Hold()
	wantQueries("100 keys", 0, 0, func() {
		for range 100 {
			tab.Type(p.pane, "x")
		}
		rig.WaitReceived(t, p.received, strings.Repeat("x", 100))
	})
	p.a.Peer.Release()
}

func TestIdleMachinesCostTheDatabaseNothing(t *testing.T) {
	c := rig.NewCluster(t, 1, rig.ShortLease...)
	node, pool := c.Nodes[0], c.DB.Pool()
	counted := countQueries(node)
	newCrowd(t, c, 50).waitAllAt(node)
	rig.Eventually(t, "every claim has been answered", func() bool { return strings.Count(node.Output(), "machine online") == 50 })
	versions := func() (all string) {
		rig.Check(t, pool.QueryRow(t.Context(), `
			SELECT string_agg(xmin || '/' || xmax, ' ') FROM (
				SELECT xmin::text, xmax::text FROM routes UNION ALL SELECT xmin::text, xmax::text FROM machines
				UNION ALL SELECT xmin::text, xmax::text FROM nodes ORDER BY 1, 2) touched`).Scan(&all))
		return all
	}
	before := versions()
	counted.take()

	// Four renewals outlast a round of the tunnels' pings.
	for renewals := 0; renewals < 4; {
		rig.Eventually(t, "the lease is renewed", func() bool {
			more, other := counted.take()
			rig.WantEqual(t, "other queries", other, 0)
			renewals += more
			return more > 0
		})
	}
	rig.WantEqual(t, "row versions and locks", versions(), before)
}
