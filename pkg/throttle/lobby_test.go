package throttle

import (
	"context"
	"flag"
	"net"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// visitor is a connection that always has more to say, and a listener that accepts it.
type visitor struct {
	net.Conn
	from   netip.Addr
	closed bool

	guest *Guest
	ctx   context.Context
	// sent is how much of a request it has sent.
	sent int
}

func (v *visitor) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(v.from, 1))
}
func (v *visitor) Read(p []byte) (int, error) { return len(p), nil }
func (v *visitor) Close() error               { v.closed = true; return nil }
func (v *visitor) Accept() (net.Conn, error)  { return v, nil }
func (v *visitor) Addr() net.Addr             { return nil }

func expecting(n int) func(context.Context) (int, error) {
	return func(context.Context) (int, error) { return n, nil }
}

func TestLobbyHasRoomForTheCrowdThatItExpects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, crowd = 5, 20
		first := &visitor{from: numbered(0)}
		lobby := NewLobby(first, "test", expecting(crowd))
		lobby.all.size = size
		for i := range size + crowd + 1 {
			if _, _ = lobby.Accept(); first.closed != (i == size+crowd) {
				t.Fatalf("after %d more, the first is closed: %v", i, first.closed)
			}
			lobby.Listener = &visitor{from: numbered(0)}
		}
	})
}

// oldestOfTheMost is the rule, written plainly.
func oldestOfTheMost(visitors []*visitor) (out *visitor) {
	counts := map[netip.Addr]int{}
	for _, v := range visitors {
		counts[v.from]++
	}
	for _, v := range visitors {
		if out == nil || counts[v.from] > counts[out.from] {
			out = v
		}
	}
	return out
}

func TestLobbyEvictsOnlyTheOldestStrangerOfTheLargestClient(t *testing.T) {
	const size, bulkySize = 5, 2
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			lobby := NewLobby(nil, "test", expecting(0))
			lobby.all.size, lobby.bulky.size = size, bulkySize
			var everyone, waiting, bulky, gone []*visitor
			without := func(list []*visitor, v *visitor) []*visitor {
				return slices.DeleteFunc(list, func(other *visitor) bool { return other == v })
			}
			leave := func(v *visitor) { waiting, bulky = without(waiting, v), without(bulky, v) }
			address := rapid.Map(rapid.IntRange(0, 2), numbered)
			arrive := func(t *rapid.T) {
				v := &visitor{from: address.Draw(t, "from")}
				lobby.Listener = v
				conn, _ := lobby.Accept()
				v.guest = conn.(*Guest)
				v.ctx = v.guest.Context(context.Background())
				if len(waiting) == size {
					out := oldestOfTheMost(waiting)
					if leave(out); time.Since(out.guest.arrived) < grace || out.ctx.Err() == nil {
						t.Fatal("an eviction came too soon, or did not end the request")
					}
					gone = append(gone, out)
				}
				everyone, waiting = append(everyone, v), append(waiting, v)
			}
			anyone := func(do func(*rapid.T, *visitor)) func(*rapid.T) {
				return func(t *rapid.T) {
					do(t, everyone[rapid.IntRange(max(len(everyone)-8, 0), len(everyone)-1).Draw(t, "who")])
				}
			}
			arrive(t)
			t.Repeat(map[string]func(*rapid.T){
				"arrive": arrive,
				"crowd":  func(t *rapid.T) { arrive(t); arrive(t) },
				"admit":  anyone(func(_ *rapid.T, v *visitor) { Admit(v.ctx); leave(v) }),
				"close":  anyone(func(_ *rapid.T, v *visitor) { _ = v.guest.Close(); leave(v); gone = append(gone, v) }),
				"idle":   anyone(func(_ *rapid.T, v *visitor) { v.guest.Idle(); v.sent, bulky = 0, without(bulky, v) }),
				"attribute": anyone(func(t *rapid.T, v *visitor) {
					v.from = address.Draw(t, "client")
					Attribute(v.ctx, v.from)
				}),
				"send": anyone(func(t *rapid.T, v *visitor) {
					n, _ := v.guest.Read(make([]byte, rapid.SampledFrom([]int{1, usualRequest, 2 * usualRequest}).Draw(t, "bytes")))
					if v.sent += n; v.sent > usualRequest && slices.Contains(waiting, v) && !slices.Contains(bulky, v) {
						if len(bulky) == bulkySize {
							gone = append(gone, oldestOfTheMost(bulky))
							leave(oldestOfTheMost(bulky))
						}
						bulky = append(bulky, v)
					}
				}),
				"": func(t *rapid.T) {
					for i, v := range everyone {
						if v.closed != slices.Contains(gone, v) {
							t.Fatalf("visitor %d is closed: %v", i, v.closed)
						}
					}
					if len(lobby.all.seats) != len(waiting) || len(lobby.all.parties) > len(waiting) || len(lobby.bulky.parties) > len(bulky) {
						t.Fatal("the lobby keeps what has left")
					}
				},
			})
		})
	})
}
