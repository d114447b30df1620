package fleet

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// turnsAtOnce keeps the database busy, and a few locked rows from holding up the rest.
const turnsAtOnce = 64

// turns lets a few relays at a time at the database, in order of arrival.
type turns struct{ free *semaphore.Weighted }

func newTurns() turns { return turns{semaphore.NewWeighted(turnsAtOnce)} }

// take waits for a turn. done may be called more than once, and after an error.
func (t turns) take(ctx context.Context) (done func(), err error) {
	if err := t.free.Acquire(ctx, 1); err != nil {
		return func() {}, err
	}
	return sync.OnceFunc(func() { t.free.Release(1) }), nil
}
