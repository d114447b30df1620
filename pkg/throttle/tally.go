package throttle

import (
	"net/netip"
	"sync"
)

// Tally counts what each client has under way. The zero Tally is ready to use.
type Tally struct {
	mu   sync.Mutex
	held map[netip.Prefix]int
}

// Take counts one more until done, unless the client has reached limit.
func (t *Tally) Take(client netip.Addr, limit int) (done func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	source := sourceOf(client)
	if t.held[source] >= limit {
		return nil, false
	}
	if t.held == nil {
		t.held = map[netip.Prefix]int{}
	}
	t.held[source]++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.held[source]--; t.held[source] == 0 {
			delete(t.held, source)
		}
	}, true
}
