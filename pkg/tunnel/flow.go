package tunnel

import (
	"slices"
	"time"
)

const (
	// firstWindow is what yamux lets a new stream send. Streams for keys and output never get less.
	firstWindow = 256 << 10
	// minBulkWindow is 16 ms at 2 Mbit/s.
	minBulkWindow = 4 << 10
	// assumedRate, in bytes a second, sizes the window on a link that has not been measured.
	assumedRate = 1 << 20
	// maxWindow keeps SSH's own 2 MiB full, though it is renewed a quarter at a time.
	maxWindow = 3 << 20

	// A stream may keep a key waiting for half the link's round trip, within these bounds.
	minQueue = 20 * time.Millisecond
	maxQueue = 100 * time.Millisecond
	// staleAfter is how long a measurement of a link that has gone quiet is believed.
	staleAfter = 5 * time.Second
)

// flow sizes the window of one direction of a stream: enough to fill the link,
// and little more, since all streams and the keepalive share its queues. It wants
// a ping after each quarter of the window, whose answer shows what has been
// delivered and how long the queues are. It reads no clock and takes no lock.
type flow struct {
	least int
	// lag is how many round trips a larger window takes to show. Credit must first reach the relay.
	lag int
	// moved is all that was written, or read. pinged is what it was at the last ping.
	moved, pinged int64
	// delivered is as of the last answer.
	delivered progress
	pings     int
	active    time.Time
	// fits are the windows that the last answers called for. The largest counts, so that jitter does not pass for a queue.
	fits [8]int
	// bestRate is in bytes a second.
	bestRate float64
}

type progress struct {
	bytes int64
	at    time.Time
}

// probe is a flow's state when it sent a ping.
type probe struct {
	moved  int64
	from   progress
	window int
}

func (f *flow) window() int {
	// What the link has cleared that quickly is no long queue of ours. Others' traffic must not starve the stream.
	harmless := min(int(f.bestRate*minQueue.Seconds()), firstWindow)
	return min(max(slices.Max(f.fits[:]), harmless, f.least), maxWindow)
}

// rested reports whether the flow has stood still for that long.
func (f *flow) rested(now time.Time, long time.Duration) bool {
	return f.pings == 0 && now.Sub(f.active) > long
}

// resume leaves a pause out of the next measurement.
func (f *flow) resume(now time.Time) {
	f.delivered, f.pinged, f.active = progress{f.moved, now}, f.moved, now
}

// restart forgets what was measured.
func (f *flow) restart(now time.Time, quickest time.Duration) {
	f.resume(now)
	f.fits, f.bestRate = [len(f.fits)]int{int(assumedRate * min(quickest, maxQueue).Seconds())}, 0
}

// room is how much may be written now. While there is none, an answer is due.
func (f *flow) room() int {
	window, unpinged := f.window(), int(f.moved-f.pinged)
	// A quarter that was begun is finished, or no answer would cover its bytes.
	if unpinged == 0 && f.pings > 0 && f.moved-f.delivered.bytes > int64(window*7/8) {
		return 0
	}
	return max(window/4-unpinged, 1)
}

// move counts bytes, and reports whether a ping must follow them.
func (f *flow) move(n int, now time.Time) (_ probe, due bool) {
	window := f.window()
	f.active = now
	if f.moved += int64(n); f.moved-f.pinged < int64(window/4) {
		return probe{}, false
	}
	f.pinged = f.moved
	f.pings++
	return probe{f.moved, f.delivered, window}, true
}

// answer takes the end of a ping. quickest is the link's round trip without queues.
func (f *flow) answer(p probe, delivered progress, took, quickest time.Duration) {
	f.pings--
	f.active, f.delivered = delivered.at, progress{max(f.delivered.bytes, delivered.bytes), delivered.at}
	span := max(delivered.at.Sub(p.from.at), time.Microsecond)
	rate := float64(delivered.bytes-p.from.bytes) / span.Seconds()
	if span >= minQueue {
		f.bestRate = max(f.bestRate, rate)
	}
	queue := min(max(quickest/2, minQueue), maxQueue)
	wanted := quickest + queue
	if took < quickest+queue/2 {
		// The link is not full, so its rate is still unknown.
		wanted += time.Duration(f.lag) * quickest
	}
	copy(f.fits[1:], f.fits[:])
	f.fits[0] = int(min(rate*wanted.Seconds(), float64((2+f.lag)*p.window)))
}
