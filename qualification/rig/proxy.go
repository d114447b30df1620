package rig

import (
	"maps"
	"net"
	"sync"
	"testing"
)

// Proxy stands in a link, at a loopback address that stays the same, and can fault it.
type Proxy struct {
	Addr string

	listener         net.Listener
	mu               sync.Mutex
	changed          *sync.Cond
	network, address string
	conns            map[net.Conn]struct{}
	holding          bool
	held, replied    int
	// dead holds the connections that have gone silent for good.
	dead   map[net.Conn]struct{}
	silent bool
	tap    func() Tap
}

// Tap sees one connection's bytes, in order, before they are passed on.
type Tap func(isReply bool, bytes []byte)

// NewProxy forwards to a TCP address or a Unix socket.
func NewProxy(t testing.TB, network, address string) *Proxy {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &Proxy{Addr: listener.Addr().String(), listener: listener, network: network, address: address, conns: map[net.Conn]struct{}{}, dead: map[net.Conn]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		p.Close()
		p.Release()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial(p.network, p.address)
	if err != nil {
		_ = client.Close()
		return
	}
	p.conns[client], p.conns[server] = struct{}{}, struct{}{}
	if p.silent {
		p.dead[client], p.dead[server] = struct{}{}, struct{}{}
	}
	tap := func(bool, []byte) {}
	if p.tap != nil {
		tap = p.tap()
	}
	go p.pump(server, client, false, tap)
	go p.pump(client, server, true, tap)
}

func (p *Proxy) pump(to, from net.Conn, isReply bool, tap Tap) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if !p.passes(from, isReply, buffer[:n], tap) {
			if err == nil {
				continue
			}
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			_ = to.Close()
			return
		}
	}
}

func (p *Proxy) passes(from net.Conn, isReply bool, bytes []byte, tap Tap) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(bytes) > 0 {
		tap(isReply, bytes)
	}
	if isReply && len(bytes) > 0 {
		p.replied += len(bytes)
		for p.held += len(bytes); p.holding; {
			p.changed.Wait()
		}
		p.held -= len(bytes)
	}
	_, dead := p.dead[from]
	return !dead
}

// Tap gives each new connection a tap. They run one at a time, and never during [Proxy.Look].
func (p *Proxy) Tap(tap func() Tap) { p.Look(func() { p.tap = tap }) }

// Look runs see while no tap does.
func (p *Proxy) Look(see func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	see()
}

// Silence makes every connection swallow its bytes and its close, for good. So do new ones, until resume.
func (p *Proxy) Silence() (resume func()) {
	p.Look(func() {
		p.silent = true
		maps.Copy(p.dead, p.conns)
	})
	return func() { p.Look(func() { p.silent = false }) }
}

// Hold keeps back whatever the far side sends, until Release.
func (p *Proxy) Hold() { p.setHolding(true) }

// Release delivers what was held.
func (p *Proxy) Release() { p.setHolding(false) }

func (p *Proxy) setHolding(holding bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holding = holding
	p.changed.Broadcast()
}

// Replies counts the bytes that the far side has sent, and those now held back.
func (p *Proxy) Replies() (total, held int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.replied, p.held
}

// Close is Cut, after which connections are refused.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}

// Cut closes every connection.
func (p *Proxy) Cut() { p.Look(p.CutLocked) }

// CutLocked is Cut for a tap, whose bytes are then not passed on.
func (p *Proxy) CutLocked() {
	for conn := range p.conns {
		_ = conn.Close()
	}
	clear(p.conns)
}

// Steer sends new connections elsewhere.
func (p *Proxy) Steer(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.address = address
}

// Redirect is Steer, and cuts every connection.
func (p *Proxy) Redirect(address string) {
	p.Steer(address)
	p.Cut()
}
