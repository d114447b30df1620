package api

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
)

const (
	// spareFor is how long a key's socket may wait after its hello, so that a page can have one ready.
	spareFor = 5 * time.Minute
	// MaxSpares is how many may wait at one node. Any further one has helloTimeout.
	MaxSpares = 1024
	// MaxSparesOfKey is a named key's share of them.
	MaxSparesOfKey = 64
	// spareCheckEvery is how soon a draining node sends its spares away.
	spareCheckEvery = 2 * time.Second
)

// spares counts the sockets that have authenticated, and not yet asked for anything.
type spares struct {
	all   atomic.Int32
	byKey access.Shares
}

func (s *spares) take(caller access.Caller) (giveBack func(), ok bool) {
	// Whoever holds a link may be a stranger.
	if !caller.May(access.Read, access.Target{}) {
		return nil, false
	}
	share, ok := s.byKey.Take(caller.Key, uuid.Nil, 2*MaxSparesOfKey)
	if !ok {
		return nil, false
	}
	giveBack = func() {
		s.all.Add(-1)
		share()
	}
	if s.all.Add(1) > MaxSpares {
		giveBack()
		return nil, false
	}
	return giveBack, true
}

// awaitRequest reads the frame that follows the hello. A spare may ping meanwhile.
// A socket that cannot be one has only as long as soon lasts.
func (s *Server) awaitRequest(soon context.Context, c socket, caller access.Caller, name string) (Request, []byte, error) {
	f, err := s.taking()
	if err != nil {
		return expect(socket{c.ws, soon}, name)
	}
	giveBack, ok := s.spares.take(caller)
	if !ok {
		return expect(socket{c.ws, soon}, name)
	}
	defer giveBack()
	ctx, cancel := context.WithTimeout(c.ctx, spareFor)
	defer cancel()
	// A tab that began at a node on its way out would soon be cut off.
	go func() {
		defer cancel()
		for ticks := time.Tick(spareCheckEvery); ctx.Err() == nil && f.Incarnation.Ready() == nil; {
			select {
			case <-ticks:
			case <-ctx.Done():
			case <-f.Incarnation.Context().Done():
			}
		}
	}()
	for waiting := (socket{c.ws, ctx}); ; {
		r, frame, err := expect(waiting, name)
		if r.Type != "ping" {
			return r, frame, err
		}
		if sendEvent(waiting, Event{Type: "pong"}) != nil {
			return r, nil, errClientGone
		}
	}
}
