package throttle

import (
	"context"
	"math"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// MaxStrangers is how many unauthenticated connections a listener keeps, besides one for each client that it expects.
	MaxStrangers = 2048
	// grace is the least time that a connection gets. It is short, since newcomers
	// wait in the kernel's queue meanwhile, and health checks with them.
	grace = 200 * time.Millisecond

	recountEvery = 10 * time.Second

	// A parsed header can take twenty times its size, so few strangers may send more than usualRequest.
	usualRequest = 4 << 10
	maxBulky     = 64
)

// Lobby is a listener that keeps a bounded number of connections until they
// authenticate. A newcomer takes the place of the oldest one of the client
// that has the most. A connection that was admitted is never touched.
type Lobby struct {
	net.Listener
	expected *Roll[int]
	// mostExpected is what the limit on open files allows.
	mostExpected int
	waiting      prometheus.Gauge
	evicted      prometheus.Counter
	// left wakes Accept.
	left chan struct{}

	mu         sync.Mutex
	all, bulky *room
}

// NewLobby leaves file descriptors to those who have authenticated. name is for the metrics.
//
// expected counts the clients that may all come at once, and is asked only while the lobby is full.
// Without room for them, those of a slow crowd would evict each other for ever.
func NewLobby(listener net.Listener, name string, expected func(context.Context) (int, error)) *Lobby {
	files := syscall.Rlimit{Cur: 4 * MaxStrangers}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files)
	return &Lobby{
		Listener: listener, waiting: strangers.WithLabelValues(name), evicted: evictions.WithLabelValues(name), left: make(chan struct{}, 1),
		expected: NewRoll(lastCount(expected)), mostExpected: int(min(files.Cur/2, math.MaxInt32)),
		all: newRoom(int(min(files.Cur/4, MaxStrangers))), bulky: newRoom(maxBulky),
	}
}

// lastCount rides out an outage, after which the whole crowd does come.
func lastCount(count func(context.Context) (int, error)) func(context.Context) (int, error) {
	var last int
	return func(ctx context.Context) (int, error) {
		if now, err := count(ctx); err == nil {
			last = now
		}
		return last, nil
	}
}

// Accept returns a [*Guest].
func (l *Lobby) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	g := &Guest{Conn: conn, lobby: l, source: sourceOf(parseAddress(conn.RemoteAddr().String()))}
	for wait := l.seat(g); wait > 0; wait = l.seat(g) {
		select {
		case <-l.left:
		case <-time.After(wait):
		}
	}
	return g, nil
}

// seat returns how long to wait for a place, or 0 once g has one.
func (l *Lobby) seat(g *Guest) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all.full() && len(l.all.seats) >= l.all.size+min(l.expected.known(recountEvery), l.mostExpected) {
		out := l.all.nextOut()
		if wait := grace - time.Since(out.arrived); wait > 0 {
			return wait
		}
		l.evict(out)
	}
	g.arrived = time.Now()
	g.stranger.Store(true)
	l.all.add(g)
	l.waiting.Inc()
	return 0
}

func (l *Lobby) evict(g *Guest) {
	l.remove(g)
	l.evicted.Inc()
	if g.cancel != nil {
		g.cancel()
	}
	// A reset also frees what the kernel holds for a client that does not read.
	if socket, ok := g.Conn.(interface{ Reset() }); ok {
		socket.Reset()
	} else {
		_ = g.Conn.Close()
	}
}

func (l *Lobby) remove(g *Guest) {
	g.stranger.Store(false)
	l.all.remove(g)
	l.bulky.remove(g)
	l.waiting.Dec()
	select {
	case l.left <- struct{}{}:
	default:
	}
}

// Guest is a connection that came through a lobby.
type Guest struct {
	net.Conn
	lobby *Lobby
	// stranger is set for as long as it has a seat.
	stranger atomic.Bool

	// The lobby's lock guards the rest.
	source  netip.Prefix
	arrived time.Time
	// received counts the bytes of the current request.
	received int
	cancel   context.CancelFunc
}

// whileStranger runs do under the lobby's lock, unless g is nil or has left the lobby.
func (g *Guest) whileStranger(do func(*Lobby)) {
	if g == nil || !g.stranger.Load() {
		return
	}
	g.lobby.mu.Lock()
	defer g.lobby.mu.Unlock()
	if g.stranger.Load() {
		do(g.lobby)
	}
}

// Read implements [net.Conn].
func (g *Guest) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	g.whileStranger(func(l *Lobby) {
		if g.received += n; g.received > usualRequest && g.received-n <= usualRequest {
			if l.bulky.full() {
				l.evict(l.bulky.nextOut())
			}
			l.bulky.add(g)
		}
	})
	return n, err
}

// Idle says that a request is over, and its header forgotten.
func (g *Guest) Idle() {
	g.whileStranger(func(l *Lobby) {
		g.received = 0
		l.bulky.remove(g)
	})
}

// Close implements [net.Conn].
func (g *Guest) Close() error {
	g.leave()
	return g.Conn.Close()
}

func (g *Guest) leave() { g.whileStranger(func(l *Lobby) { l.remove(g) }) }

// Address is the peer's, which may be a proxy.
func (g *Guest) Address() netip.Addr { return parseAddress(g.RemoteAddr().String()) }

type guestKey struct{}

// Context is for the connection's requests. An eviction ends it.
func (g *Guest) Context(ctx context.Context) context.Context {
	ctx = context.WithValue(ctx, guestKey{}, g)
	g.whileStranger(func(*Lobby) { ctx, g.cancel = context.WithCancel(ctx) })
	return ctx
}

func guestIn(ctx context.Context) *Guest {
	g, _ := ctx.Value(guestKey{}).(*Guest)
	return g
}

// Admit says that ctx's connection has authenticated.
func Admit(ctx context.Context) { guestIn(ctx).leave() }

// Attribute counts ctx's connection as that client's, in place of its proxy's.
func Attribute(ctx context.Context, client netip.Addr) {
	g := guestIn(ctx)
	g.whileStranger(func(l *Lobby) {
		if source := sourceOf(client); source != g.source {
			g.source = source
			l.all.recount(g)
			l.bulky.recount(g)
		}
	})
}
