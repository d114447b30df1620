package faults

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

type direction int

const (
	request direction = iota // from the side that dialled
	reply
)

// chunk is one read from a socket, or its end.
type chunk struct {
	direction direction
	data      []byte
	written   time.Time
	end       error
}

// A watcher sees each chunk of one flow as it is written, before any fault applies.
type watcher func(chunk)

// link is a TCP proxy that can be faulted. It always reads at once, so a fault
// never changes when the sender's bytes are seen to leave.
type link struct {
	addr, target string
	watch        func(*flow) watcher
	t            testing.TB

	mu       sync.Mutex
	changed  *sync.Cond
	listener net.Listener
	flows    map[*flow]struct{}
	rules    []*rule
}

// flow is one connection through a link.
type flow struct {
	link     *link
	opened   time.Time
	isTunnel bool
	// conns holds the socket that each direction is read from.
	conns [2]*net.TCPConn
	// A dead flow passes nothing, not even its end, as when a NAT forgets it.
	dead, closed bool
}

// rule is a fault of a link.
type rule struct {
	tunnelsOnly bool
	// cut resets flows, and kill makes dead those that are open at the start.
	cut, kill bool
	// hold keeps a direction's bytes until the rule ends, as TCP does across a partition.
	hold [2]bool
	// delay makes replies late.
	delay time.Duration
	hits  int
}

func (r *rule) covers(f *flow) bool { return f.isTunnel || !r.tunnelsOnly }

func newLink(t testing.TB, target string, watch func(*flow) watcher) *link {
	l := &link{t: t, addr: rig.FreeAddress(t), target: target, watch: watch, flows: map[*flow]struct{}{}}
	l.changed = sync.NewCond(&l.mu)
	t.Cleanup(func() {
		l.refuse()
		l.resetAll(func(*flow) bool { return true })
	})
	return l
}

// accept starts to take connections.
func (l *link) accept() {
	listener := rig.Must((&net.ListenConfig{Control: askForStamps}).Listen(l.t.Context(), "tcp", l.addr))(l.t)
	l.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(conn.(*net.TCPConn))
		}
	}()
}

// refuse closes the port, as a process's end does.
func (l *link) refuse() {
	if l.listener != nil {
		_ = l.listener.Close()
	}
}

// impose applies a rule until heal, which reports whether it touched any traffic.
func (l *link) impose(r rule) (heal func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = append(l.rules, &r)
	for f := range l.flows {
		if r.covers(f) && !f.dead && (r.cut || r.kill) {
			r.hits++
			if f.dead = r.kill; r.cut {
				f.resetLocked()
			}
		}
	}
	healed := make(chan struct{})
	if r.delay > 0 {
		go l.tick(healed)
	}
	return func() bool {
		close(healed)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.rules = slices.DeleteFunc(l.rules, func(other *rule) bool { return other == &r })
		l.changed.Broadcast()
		return r.hits > 0
	}
}

func (l *link) resetAll(which func(*flow) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for f := range l.flows {
		if which(f) {
			f.resetLocked()
		}
	}
}

func (l *link) serve(near *net.TCPConn) {
	f := &flow{link: l, opened: time.Now()}
	// In every protocol here, the side that dialled speaks first.
	first := read(near, request)
	if first.end != nil {
		_ = near.Close()
		return
	}
	far, err := (&net.Dialer{Control: askForStamps}).Dial("tcp", l.target)
	if err != nil {
		reset(near)
		return
	}
	f.conns = [2]*net.TCPConn{request: near, reply: far.(*net.TCPConn)}
	f.isTunnel = bytes.HasPrefix(first.data, []byte("GET "+tunnel.ServePath))
	l.admit(f)

	see := func(chunk) {}
	if l.watch != nil {
		see = l.watch(f)
	}
	var both sync.WaitGroup
	both.Go(func() { f.carry(first, see) })
	both.Go(func() { f.carry(read(f.conns[reply], reply), see) })
	both.Wait()
	_ = near.Close()
	_ = far.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.flows, f)
}

func (l *link) admit(f *flow) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flows[f] = struct{}{}
	for _, r := range l.rules {
		if r.cut && r.covers(f) {
			r.hits++
			f.resetLocked()
		}
	}
}

// carry moves one direction of the flow, from its first chunk to its end.
func (f *flow) carry(first chunk, see watcher) {
	const moreThanAnyFaultHolds = 4096
	queue := make(chan *chunk, moreThanAnyFaultHolds)
	go func() {
		defer close(queue)
		for c := first; ; c = read(f.conns[c.direction], c.direction) {
			see(c)
			queued := c
			if queue <- &queued; c.end != nil {
				return
			}
		}
	}()
	to := f.conns[1-first.direction]
	for c := range queue {
		// A failed write shows as the end of the other direction.
		switch {
		case !f.await(c):
		case c.end == nil:
			_, _ = to.Write(c.data)
		case errors.Is(c.end, io.EOF):
			_ = to.CloseWrite()
		default:
			f.reset()
		}
	}
}

// await waits until no rule keeps the chunk back, and reports whether the flow is still open.
func (f *flow) await(c *chunk) bool {
	l := f.link
	l.mu.Lock()
	defer l.mu.Unlock()
	for !f.closed && (f.dead || f.keptBack(c)) {
		l.changed.Wait()
	}
	return !f.closed
}

func (f *flow) keptBack(c *chunk) (kept bool) {
	for _, r := range f.link.rules {
		if r.covers(f) && (r.hold[c.direction] || c.direction == reply && r.delay > 0 && time.Since(c.written) < r.delay) {
			r.hits++
			kept = true
		}
	}
	return kept
}

// tick lets delayed chunks see that their time has come.
func (l *link) tick(until <-chan struct{}) {
	for {
		select {
		case <-time.After(10 * time.Millisecond):
			l.changed.Broadcast()
		case <-until:
			return
		}
	}
}

func (f *flow) kill() {
	f.link.mu.Lock()
	defer f.link.mu.Unlock()
	f.dead = true
}

func (f *flow) reset() {
	f.link.mu.Lock()
	defer f.link.mu.Unlock()
	f.resetLocked()
}

func (f *flow) resetLocked() {
	f.closed = true
	reset(f.conns[request])
	reset(f.conns[reply])
	f.link.changed.Broadcast()
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}
