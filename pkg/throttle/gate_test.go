package throttle

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/problem"
)

var errWrong = problem.New(problem.Unauthenticated, "Wrong.")

// door is a gate before a slow database that holds one secret.
type door struct {
	gate              *Gate
	roll              *Roll[string]
	secret            atomic.Value
	lookups, readings atomic.Int64
	readingTime       time.Duration
	outage            error
}

func newDoor() *door {
	d := &door{gate: NewGate(zerolog.Nop())}
	d.secret.Store("right")
	d.roll = NewRoll(func(context.Context) (string, error) {
		d.readings.Add(1)
		defer time.Sleep(d.readingTime)
		return d.secret.Load().(string), d.outage
	})
	return d
}

func (d *door) try(from netip.Addr, secret string) error {
	judge := func(valid string) error {
		if secret != valid {
			return errWrong
		}
		return nil
	}
	return Check(context.Background(), d.gate, Attempt{HTTP, from}, d.roll, judge, func() error {
		d.lookups.Add(1)
		time.Sleep(time.Millisecond)
		if d.outage != nil {
			return d.outage
		}
		return judge(d.secret.Load().(string))
	})
}

// flood tries a wrong secret every millisecond, from the address that from gives.
func (d *door) flood(from func(int) netip.Addr) (stop func()) {
	var tries sync.WaitGroup
	var stopped atomic.Bool
	tries.Go(func() {
		for i := 0; !stopped.Load(); i++ {
			tries.Go(func() { _ = d.try(from(i), "wrong") })
			time.Sleep(time.Millisecond)
		}
	})
	return func() { stopped.Store(true); tries.Wait() }
}

func numbered(i int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
}

func TestFailuresAreLimitedForEachClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(zerolog.Nop())
		fail := func(from string, err error) *problem.Problem {
			return problem.From(gate.Settle(t.Context(), Attempt{HTTP, netip.MustParseAddr(from)}, err))
		}
		for range FailureBurst {
			_ = fail("2001:db8::1", errors.New("an outage is nobody's failure"))
			if got := fail("2001:db8::1", errWrong); got != errWrong {
				t.Fatal(got)
			}
		}
		limited := fail("2001:db8::ffff:2", errWrong)
		if limited.Code != problem.RateLimited || limited.Cause != problem.Unauthenticated || fail("2001:db8:0:1::1", errWrong) != errWrong {
			t.Fatalf("the same /64 got %+v, or another was limited", limited)
		}
		time.Sleep(limited.Wait())
		if got := fail("2001:db8::1", errWrong); got != errWrong {
			t.Fatalf("after retry_after: %v", got)
		}
		for i := range 2 * maxSources {
			_ = gate.Settle(t.Context(), Attempt{HTTP, numbered(i)}, errWrong)
		}
		if len(gate.failures) > maxSources {
			t.Fatalf("the table holds %d", len(gate.failures))
		}
	})
}

func TestFloodCostsFewQueriesAndKeepsNobodyOut(t *testing.T) {
	const seconds = 10
	for name, c := range map[string]struct {
		from    func(int) netip.Addr
		lookups int64
	}{
		"one address":    {func(int) netip.Addr { return numbered(0) }, FailureBurst + 5*seconds},
		"many addresses": {numbered, QueryBurst + (QueriesPerSecond+1)*seconds},
	} {
		synctest.Test(t, func(t *testing.T) {
			d, start := newDoor(), time.Now()
			stop := d.flood(c.from)
			defer stop()
			time.Sleep(5500 * time.Millisecond)
			if asked, err := time.Now(), d.try(numbered(0), "right"); err != nil || time.Since(asked) > 10*time.Millisecond {
				t.Errorf("%s: a known secret: %v after %s", name, err, time.Since(asked))
			}
			d.secret.Store("new")
			if err := d.try(numbered(0), "right"); err == nil {
				t.Errorf("%s: a revoked secret passed on the roll alone", name)
			}
			if err := d.try(numbered(0), "new"); err != nil {
				t.Errorf("%s: a new secret: %v", name, err)
			}
			time.Sleep(seconds*time.Second - time.Since(start))
			if d.lookups.Load() > c.lookups || d.readings.Load() > seconds+1 {
				t.Errorf("%s: %d lookups and %d readings", name, d.lookups.Load(), d.readings.Load())
			}
		})
	}
}

func TestWrongSecretsAtOneInstantDoNotAllReachTheDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor()
		d.readingTime = 5 * time.Second
		var tries sync.WaitGroup
		for i := range 10 * QueryBurst {
			tries.Go(func() { _ = d.try(numbered(i), "wrong") })
		}
		stop := d.flood(numbered)
		time.Sleep(d.readingTime - time.Millisecond)
		if most := int64(QueryBurst + 5*QueriesPerSecond); d.lookups.Load() > most || d.readings.Load() != 1 {
			t.Errorf("%d lookups, and %d readings at once", d.lookups.Load(), d.readings.Load())
		}
		stop()
		tries.Wait()
	})
}

func TestRollIsReadOnlyWhileNeededAndAnOutageIsNoRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor()
		for range 10 * QueryBurst {
			if err := d.try(numbered(0), "right"); err != nil || d.readings.Load() > 0 {
				t.Fatalf("%v, %d readings", err, d.readings.Load())
			}
		}
		d.outage = errors.New("no database")
		for range FailureBurst {
			_ = d.gate.Settle(t.Context(), Attempt{HTTP, numbered(0)}, errWrong)
		}
		if err := d.try(numbered(0), "right"); !errors.Is(err, d.outage) {
			t.Fatal(err)
		}
		if time.Sleep(time.Minute); d.readings.Load() != 1 {
			t.Fatalf("%d readings", d.readings.Load())
		}
	})
}
