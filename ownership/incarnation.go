package ownership

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
)

// ErrFenced is wrapped by every error from an incarnation that may no longer act.
var ErrFenced = errors.New("this node is fenced")

// ErrStopped is wrapped too when the fence came from [Incarnation.Stop].
var ErrStopped = errors.New("it is stopping")

var errDeadline = errors.New("its lease could not be renewed in time")

// Incarnation is one life of a node: from the grant of a lease to its fence.
// Nothing brings it back.
type Incarnation struct {
	id     uuid.UUID
	ledger Ledger
	clock  Clock
	timing Timing

	ctx     context.Context // ends at the fence, and says why
	fence   context.CancelCauseFunc
	stopped chan struct{} // closed once no socket of ours can write

	mu       sync.Mutex
	deadline time.Duration
	sockets  map[*Socket]struct{}
	// claims holds every claim that the ledger may have, by its connection.
	claims  map[uuid.UUID]*Claim
	asked   int64         // how many claims there have been
	drained chan struct{} // nil until a drain begins
}

// Start obtains a lease for a new incarnation of node, and keeps it renewed.
func Start(ctx context.Context, ledger Ledger, clock Clock, timing Timing, node Member) (*Incarnation, error) {
	if err := timing.Validate(); err != nil {
		return nil, err
	}
	in := &Incarnation{
		id: uuid.New(), ledger: ledger, clock: clock, timing: timing,
		stopped: make(chan struct{}), sockets: map[*Socket]struct{}{}, claims: map[uuid.UUID]*Claim{},
	}
	in.deadline = clock() + timing.usable()

	ctx, cancel := context.WithTimeout(ctx, timing.attempt())
	defer cancel()
	if err := ledger.Grant(ctx, in.id, node, timing.TTL); err != nil {
		return nil, err
	}
	in.ctx, in.fence = context.WithCancelCause(context.Background())
	go in.keepRenewed()
	go in.watch()
	return in, nil
}

// ID identifies the incarnation in the ledger.
func (in *Incarnation) ID() uuid.UUID { return in.id }

// Context ends at the fence. It may notice late; [Incarnation.Check] decides.
func (in *Incarnation) Context() context.Context { return in.ctx }

// Check reads the clock, and returns nil only if the incarnation may act now.
func (in *Incarnation) Check() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.checkLocked()
}

func (in *Incarnation) checkLocked() error {
	if in.clock() >= in.deadline {
		in.fenceBecause(errDeadline)
	}
	return context.Cause(in.ctx)
}

func (in *Incarnation) fenceBecause(cause error) { in.fence(fmt.Errorf("%w: %w", ErrFenced, cause)) }

// Remaining is the time until the deadline.
func (in *Incarnation) Remaining() time.Duration {
	in.mu.Lock()
	defer in.mu.Unlock()
	return max(in.deadline-in.clock(), 0)
}

// Stop fences the incarnation if it is not yet, and once all its sockets are
// closed gives up the lease, and with it every claim. If that fails it can be
// repeated, or the lease left to expire.
func (in *Incarnation) Stop(ctx context.Context) error {
	in.fenceBecause(ErrStopped)
	<-in.stopped
	ctx, cancel := context.WithTimeout(ctx, in.timing.attempt())
	defer cancel()
	return in.ledger.Surrender(ctx, in.id)
}

// keepRenewed does not wait for a renewal that is overdue: its connection may be
// dead, while a new one would work.
func (in *Incarnation) keepRenewed() {
	for wait := in.timing.renewEvery(); in.sleep(wait); {
		before, result := in.clock(), make(chan error, 1)
		go func() { result <- in.Renew() }()
		select {
		case err := <-result:
			if wait = in.timing.retryEvery(); err == nil {
				wait = in.timing.renewEvery() - (in.clock() - before)
			}
		case <-time.After(in.timing.overdue()):
			wait = 0
		}
	}
}

// Renew renews the lease now, and acts on the news in the reply. That happens
// regularly anyway; asking only brings the news sooner.
func (in *Incarnation) Renew() error {
	var news News
	before := in.clock()
	err := in.attempt(func(ctx context.Context) (err error) {
		news, err = in.ledger.Renew(ctx, in.id, in.timing.TTL)
		return err
	})
	if err != nil {
		in.heed(err)
		return err
	}
	// The news comes first, so that no withdrawn claim gains from the new deadline.
	for _, connection := range news.Withdrawn {
		if claim := in.claim(connection); claim != nil {
			claim.Bar(ErrWithdrawn)
		}
	}
	if news.Drain {
		in.Drain()
	}
	in.extend(before + in.timing.usable())
	return nil
}

// heed acts on a refusal that concerns the whole incarnation.
func (in *Incarnation) heed(refusal error) {
	switch {
	case errors.Is(refusal, ErrExpired), errors.Is(refusal, ErrDismissed):
		in.fenceBecause(refusal)
	case errors.Is(refusal, ErrDraining):
		in.Drain()
	}
}

// extend ignores a reply that arrives after the old deadline, or after a newer one.
func (in *Incarnation) extend(deadline time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.checkLocked() == nil {
		in.deadline = max(in.deadline, deadline)
	}
}

// watch closes the sockets at the fence, even if nothing tries to write. It
// wakes often enough to notice a suspend, which timers sleep through.
func (in *Incarnation) watch() {
	for awake := true; awake; {
		awake = in.sleep(min(in.Remaining(), in.timing.renewEvery()))
	}
	in.mu.Lock()
	sockets := in.sockets
	in.sockets = nil
	in.mu.Unlock()
	for socket := range sockets {
		socket.Reset()
	}
	close(in.stopped)
}

// sleep reports whether the incarnation may still act after d.
func (in *Incarnation) sleep(d time.Duration) bool {
	// In a synctest bubble, a timer that is due from the start can crash Go's race detector.
	if d > 0 {
		select {
		case <-time.After(d):
		case <-in.ctx.Done():
		}
	}
	return in.Check() == nil
}

// attempt makes one bounded call to the ledger. It belongs to the incarnation,
// so no cancelled request can cut a transition short.
func (in *Incarnation) attempt(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(in.ctx, in.timing.attempt())
	defer cancel()
	return call(ctx)
}
