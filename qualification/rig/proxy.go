package rig

import (
	"net"
	"sync"
	"testing"
)

// Proxy stands in a link, at a loopback address that stays the same, and can fault it.
type Proxy struct {
	Addr string

	mu               sync.Mutex
	changed          *sync.Cond
	network, address string
	conns            map[net.Conn]struct{}
	holding          bool
	held, replied    int
}

// NewProxy forwards to a TCP address or a Unix socket.
func NewProxy(t testing.TB, network, address string) *Proxy {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &Proxy{Addr: listener.Addr().String(), network: network, address: address, conns: map[net.Conn]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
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
	defer client.Close()
	p.mu.Lock()
	server, err := net.Dial(p.network, p.address)
	if err == nil {
		p.conns[client], p.conns[server] = struct{}{}, struct{}{}
	}
	p.mu.Unlock()
	if err != nil {
		return
	}
	go pump(server, client, func(int) {})
	pump(client, server, p.passReply)
}

func pump(to, from net.Conn, before func(bytes int)) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		before(n)
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *Proxy) passReply(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replied += bytes
	for p.held += bytes; p.holding; {
		p.changed.Wait()
	}
	p.held -= bytes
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

// Cut closes every connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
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
