package throttle

import (
	"context"
	"sync"
	"time"
)

const (
	rereadEvery = time.Second
	readTimeout = 10 * time.Second
)

// Roll is a copy in memory of all the credentials of one kind. It is read only
// when someone asks, by one reader at a time, and at most once a second.
type Roll[T any] struct {
	read func(context.Context) (T, error)

	mu               sync.Mutex
	previous, latest *reading[T]
}

type reading[T any] struct {
	begins time.Time
	// done is closed once value and err are set.
	done  chan struct{}
	value T
	err   error
}

// NewRoll reads nothing yet.
func NewRoll[T any](read func(context.Context) (T, error)) *Roll[T] {
	never := &reading[T]{done: make(chan struct{})}
	close(never.done)
	return &Roll[T]{read: read, previous: never, latest: never}
}

// screen returns judge's verdict. A recent reading can pass a credential, but
// only one that began after the call can refuse it, since it may be brand new.
func (r *Roll[T]) screen(ctx context.Context, judge func(T) error) error {
	asked := time.Now()
	if recent, err := r.since(ctx, asked.Add(-2*rereadEvery)); err == nil && judge(recent) == nil {
		return nil
	}
	current, err := r.since(ctx, asked)
	if err != nil {
		return err
	}
	return judge(current)
}

// known waits for nothing. It may be old, or zero, and is then read again for a later call.
func (r *Roll[T]) known(maxAge time.Duration) (value T) {
	r.next(time.Now().Add(-maxAge))
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.latest.done:
		return r.latest.value
	default:
		return r.previous.value
	}
}

// since waits for a reading that began no earlier than moment.
func (r *Roll[T]) since(ctx context.Context, moment time.Time) (value T, err error) {
	for {
		next := r.next(moment)
		select {
		case <-next.done:
			if !next.begins.Before(moment) {
				return next.value, next.err
			}
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

// next returns the earliest reading since moment, or else an older one that is still in the way.
func (r *Roll[T]) next(moment time.Time) *reading[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.previous.begins.Before(moment) {
		return r.previous
	}
	select {
	case <-r.latest.done:
		if r.latest.begins.Before(moment) {
			wait := max(time.Until(r.latest.begins.Add(rereadEvery)), 0)
			next := &reading[T]{begins: time.Now().Add(wait), done: make(chan struct{})}
			r.previous, r.latest = r.latest, next
			time.AfterFunc(wait, func() { r.fill(next) })
		}
	default:
	}
	return r.latest
}

func (r *Roll[T]) fill(next *reading[T]) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	defer close(next.done)
	rollReadings.Inc()
	next.value, next.err = r.read(ctx)
}
