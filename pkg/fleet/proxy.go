package fleet

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// maxProxies leaves the rest of a relay's streams to the server's own logins.
	maxProxies = 32
	// proxyBurst is how many connections a key may open to a Machine at once.
	proxyBurst = 20
)

// proxies limits the connections to one Machine. All pass its owner, so the limits hold across a cluster.
type proxies struct {
	mu     sync.Mutex
	open   int
	pace   pace
	shares access.Shares
}

// admit counts one more connection, until leave.
func (p *proxies) admit(key, machine uuid.UUID) (leave func(), err error) {
	giveBack, ok := p.shares.Take(key, machine, maxProxies)
	if !ok {
		return nil, problem.New(problem.LimitReached,
			"Your key has %d connections to this Machine through the proxy, which is the limit. Close one, or share one with ssh's ControlMaster.", maxProxies/2)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open >= maxProxies {
		giveBack()
		return nil, problem.New(problem.LimitReached,
			"This Machine has %d connections through the proxy, which is the limit. Close one, or share one with ssh's ControlMaster.", maxProxies)
	}
	if !p.pace.allow(key, proxyBurst) {
		giveBack()
		return nil, problem.New(problem.RateLimited,
			"Your key is opening connections to this Machine faster than one a second. Wait a moment, or share one with ssh's ControlMaster.").After(paceEvery)
	}
	p.open++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open--
		giveBack()
	}, nil
}

// Proxy opens a connection to the sshd of a Machine that this node owns, for the
// caller's own SSH. It runs in the claim's socket, so a fence stops it like any write.
// Ending the record closes it.
func (f *Fleet) Proxy(way Way, by audit.Actor) (io.ReadWriter, *attachments.Record, error) {
	o := way.owned
	leave, err := o.proxies.admit(by.Key, way.Machine)
	if err != nil {
		return nil, nil, err
	}
	record, err := f.Attach(way, attachments.Proxy, by, "")
	if err != nil {
		leave()
		return nil, nil, err
	}
	context.AfterFunc(record.Context(), leave)
	conn, err := o.link.DialBulk()
	if err != nil {
		return nil, nil, record.End(problem.ErrLinkLost)
	}
	context.AfterFunc(record.Context(), func() { _ = conn.Close() })
	return sshd{conn, o}, record, nil
}

// sshd tells a connection that sshd closed from one that went with the link.
type sshd struct {
	net.Conn
	owned *owned
}

func (s sshd) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err == nil || problem.Is(err, problem.SSHDDown) {
		return n, err
	}
	if barred := context.Cause(s.owned.claim.Context()); barred != nil {
		return n, barred
	}
	select {
	case <-s.owned.link.Done():
	default:
		if errors.Is(err, io.EOF) {
			return n, attachments.HungUp
		}
	}
	return n, problem.ErrLinkLost
}
