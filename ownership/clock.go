package ownership

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// Clock reads a time that never steps back and keeps running during suspend.
type Clock func() time.Duration

// BootClock is CLOCK_BOOTTIME. Go's own monotonic clock stops during suspend,
// so timers may wake us but never decide.
func BootClock() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(bootClockID, &now); err != nil {
		panic(fmt.Sprintf("ownership: no CLOCK_BOOTTIME: %v", err))
	}
	return time.Duration(now.Nano())
}

// Timing is the lease's length, and the margin by which its holder stops early.
// The margin must cover any forward step of PostgreSQL's clock.
type Timing struct{ TTL, Margin time.Duration }

// Validate refuses a timing that is unsafe or could never be renewed.
func (t Timing) Validate() error {
	if t.Margin <= 0 || t.Margin >= t.TTL {
		return fmt.Errorf("the lease margin (%s) must be above zero and below the lease TTL (%s)", t.Margin, t.TTL)
	}
	return nil
}

// usable is how long a holder may act on one grant.
func (t Timing) usable() time.Duration { return t.TTL - t.Margin }

// renewEvery is a sixth of the lease, or less when a wide margin leaves little of it.
func (t Timing) renewEvery() time.Duration { return min(t.TTL/6, t.usable()/3) }

// retryEvery paces attempts that failed without an answer.
func (t Timing) retryEvery() time.Duration { return t.renewEvery() / 10 }

// overdue is when a renewal that has no answer is joined by another. An outage
// of half the lease then costs L/6 + L/2 + L/15 of it, which a margin of L/5 allows.
func (t Timing) overdue() time.Duration { return t.renewEvery() * 2 / 5 }

// attempt bounds one wait for the database.
func (t Timing) attempt() time.Duration { return t.usable() / 3 }
