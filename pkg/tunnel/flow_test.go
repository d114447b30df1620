package tunnel

import (
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

// upload sends for ten seconds of its own time, over a link that has one queue. It
// returns the rate of the second half, and the longest that a key would have waited.
func upload(rate float64, trip time.Duration, jitter func() time.Duration) (achieved float64, longestQueue time.Duration) {
	type ping struct {
		probe
		sent, answered time.Time
	}
	var pings []ping
	var half progress
	start, f := time.Unix(0, 0), flow{least: minBulkWindow, lag: 1}
	now, busyUntil, lastAnswer := start, start, start
	for f.restart(now, trip); now.Sub(start) < 10*time.Second; {
		if n := min(f.room(), maxFrame); n > 0 {
			busyUntil = now.Add(max(busyUntil.Sub(now), 0) + time.Duration(float64(n)/rate*float64(time.Second)))
			if p, due := f.move(n, now); due {
				lastAnswer = lastAnswer.Add(max(busyUntil.Add(trip+jitter()).Sub(lastAnswer), 0))
				pings = append(pings, ping{p, now, lastAnswer})
			}
			longestQueue = max(longestQueue, busyUntil.Sub(now))
			continue
		}
		p := pings[0]
		now, pings = p.answered, pings[1:]
		f.answer(p.probe, progress{p.moved, now}, now.Sub(p.sent), trip)
		if now.Sub(start) < 5*time.Second {
			half = f.delivered
		}
	}
	return float64(f.delivered.bytes-half.bytes) / now.Sub(half.at).Seconds(), longestQueue
}

func TestFlowFillsAnyLinkAndKeepsItsQueueShort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		rate, trip := float64(int(250_000)<<random.IntN(10)), time.Duration(1+random.IntN(120))*time.Millisecond
		possible := min(rate, maxWindow*3/4/trip.Seconds())
		achieved, queue := upload(rate, trip, func() time.Duration { return 0 })
		// The first window on a far link is a guess.
		if bound := 2*minQueue + max(2*trip, time.Duration(float64(trip)*assumedRate/rate)); achieved < 0.9*possible || queue > bound {
			t.Errorf("at %.0f B/s and %s: %.0f B/s, and a queue of %s", rate, trip, achieved, queue)
		}
		if achieved, _ := upload(rate, trip, func() time.Duration { return time.Duration(random.IntN(30)) * time.Millisecond }); achieved < 0.3*possible {
			t.Errorf("at %.0f B/s and %s, with jitter: %.0f B/s", rate, trip, achieved)
		}
	}
}

func TestUnreadStreamsTakeOnlyTheirFirstWindow(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	link, _ := connect(t, listener)
	for window, dial := range map[int64]func() (net.Conn, error){minBulkWindow: link.DialBulk, firstWindow: link.Dial} {
		before := link.conn.received.Load()
		stream, sshd := must(dial()), must(listener.Accept())
		defer sshd.Close()
		must(stream.Write([]byte{0}))
		must(io.ReadFull(sshd, make([]byte, 1)))
		go func() { _, _ = sshd.Write(make([]byte, 2*maxWindow)) }()
		for i := 0; i < 20 || link.conn.received.Load()-before < window; i++ {
			must(link.session.Ping())
			before += headerSize
		}
		// Beside the headers, the link's distance may have added that much.
		if got := link.conn.received.Load() - before; got > window+maxFrame+maxFrame {
			t.Errorf("%d bytes came for a window of %d", got, window)
		}
	}
}
