package ownership

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A drain moves at most 320 Machines a second, so that the other nodes and the
// database take each one in at once.
const (
	drainBatch = 32
	drainPace  = 100 * time.Millisecond
)

// Ready is [Incarnation.Check], and also fails once a drain has begun.
func (in *Incarnation) Ready() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := in.checkLocked(); err != nil || in.drained == nil {
		return err
	}
	return ErrDraining
}

// Drain stops new claims for good, and tells the others to leave, a batch at a
// time. The channel is closed when none is left, or at the fence.
func (in *Incarnation) Drain() <-chan struct{} {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.drained == nil {
		in.drained = make(chan struct{})
		oldestFirst := func(a, b *Claim) int { return cmp.Compare(a.number, b.number) }
		go in.evict(slices.SortedFunc(maps.Values(in.claims), oldestFirst), in.drained)
	}
	return in.drained
}

func (in *Incarnation) evict(claims []*Claim, done chan<- struct{}) {
	defer close(done)
	// A few slow releases do not hold up the rest. A database that takes none
	// does, since no other node could claim a Machine that we cut off.
	const mostUnreleased = 4 * drainBatch
	for i, claim := range claims {
		if i > 0 && i%drainBatch == 0 && !in.sleep(drainPace) {
			return
		}
		if i >= mostUnreleased {
			in.await(claims[i-mostUnreleased])
		}
		close(claim.leaving)
	}
	for _, claim := range claims {
		in.await(claim)
	}
}

func (in *Incarnation) await(claim *Claim) {
	select {
	case <-claim.released:
	case <-in.ctx.Done():
	}
}
