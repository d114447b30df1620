package tunnel

import (
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// Link is a node's way to one Machine's sshd.
type Link struct {
	session  *yamux.Session
	conn     *frameConn
	distance distance
}

// Done is closed when the link has ended.
func (l *Link) Done() <-chan struct{} { return l.session.CloseChan() }

// Close ends the link and all its streams.
func (l *Link) Close() { _ = l.session.Close() }

// Answers pings the relay, and reports whether it shows life within wait. On a
// busy link, that may be the output that is ahead of its answer.
func (l *Link) Answers(wait time.Duration) bool {
	before, pong := l.conn.received.Load(), make(chan error, 1)
	go func() {
		_, err := l.session.Ping()
		pong <- err
	}()
	select {
	case err := <-pong:
		return err == nil
	case <-time.After(wait):
		return l.conn.received.Load() > before
	}
}

// ping returns how long it waited. If no answer came, the keepalive ends the link.
func (l *Link) ping() (took, quickest time.Duration) {
	start := time.Now()
	l.distance.asking(start)
	_, _ = l.session.Ping()
	took = time.Since(start)
	return took, l.distance.answered(took)
}

// distance is the quickest round trip since a link was last quiet.
type distance struct {
	mu       sync.Mutex
	quickest time.Duration
	stale    bool
	pings    int
	asked    time.Time
}

// recall also says, once, that the distance must be measured again before queues build up.
func (d *distance) recall(now time.Time) (quickest time.Duration, stale bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if stale = d.pings == 0 && now.Sub(d.asked) > staleAfter; stale {
		d.stale, d.asked = true, now
	}
	return d.quickest, stale
}

func (d *distance) asking(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pings++
	d.asked = now
}

func (d *distance) answered(took time.Duration) (quickest time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pings--; d.stale || took < d.quickest {
		d.quickest, d.stale = took, false
	}
	return d.quickest
}
