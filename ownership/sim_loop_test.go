package ownership_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sort"
	"sync/atomic"
	"testing/synctest"
	"time"
)

// tick is the grain of simulated time. It is coarse so that events often tie with the real code's timers.
const tick = time.Millisecond

// loop is why a seed repeats. Only its goroutine draws random numbers, and it runs
// one event at a time, each after all the real code's goroutines have blocked.
type loop struct {
	rand  *rand.Rand
	began time.Time
	now   time.Duration

	events  []event // the next one is last
	tasks   []*task
	waiting []*task
	// stirred says that one of the real code's own timers has fired.
	stirred chan struct{}

	trace     []traceLine
	violation error
}

// event happens in a process, which must be running, or else outside all of them.
type event struct {
	at time.Duration
	in *process
	do func()
}

// traceLine is formatted only if it is read, so its arguments must not change.
type traceLine struct {
	at     time.Duration
	format string
	args   []any
}

func (l traceLine) String() string {
	return fmt.Sprintf("%8.3f ", l.at.Seconds()) + fmt.Sprintf(l.format, l.args...)
}

func (l *loop) log(format string, args ...any) {
	l.trace = append(l.trace, traceLine{l.now, format, args})
}

// violated ends the run. The first violation stands.
func (l *loop) violated(rule error, format string, args ...any) {
	if l.violation == nil {
		l.violation = fmt.Errorf("%w: %s", rule, fmt.Sprintf(format, args...))
		l.log("VIOLATION %v", l.violation)
	}
}

func (l *loop) chance(p float64) bool { return l.rand.Float64() < p }

func (l *loop) between(least, most time.Duration) time.Duration {
	return least.Truncate(tick) + tick*time.Duration(l.rand.Int64N(int64((most-least)/tick)+1))
}

func oneOf[T any](l *loop, choices ...T) T { return choices[l.rand.IntN(len(choices))] }

func (l *loop) after(d time.Duration, in *process, do func()) {
	at := l.now + d
	place := sort.Search(len(l.events), func(i int) bool { return l.events[i].at <= at })
	l.events = slices.Insert(l.events, place, event{at, in, do})
}

func (l *loop) stir() {
	select {
	case l.stirred <- struct{}{}:
	default:
	}
}

// runWhile calls observe whenever everything has come to rest.
func (l *loop) runWhile(unfinished func() bool, observe func()) {
	for l.violation == nil && unfinished() {
		synctest.Wait()
		l.now = time.Since(l.began)
		observe()
		l.wakeTasks()
		select {
		case <-l.stirred:
		default:
		}

		next := l.events[len(l.events)-1]
		if next.at > l.now {
			select {
			case <-time.After(next.at - l.now):
			case <-l.stirred:
			}
			continue
		}
		l.events = l.events[:len(l.events)-1]
		switch p := next.in; {
		case p == nil || p.running():
			next.do()
		case !p.dead.Load():
			p.backlog = append(p.backlog, next.do)
		}
	}
}

func (l *loop) wakeTasks() {
	l.waiting = slices.DeleteFunc(l.waiting, func(t *task) bool {
		if !t.ready() {
			return false
		}
		l.after(l.between(0, 2*tick), t.in, t.resume)
		return true
	})
}

// task is a coroutine of the loop, so that an actor reads as straight code.
type task struct {
	loop         *loop
	in           *process
	ready        func() bool
	yield        func(struct{}) bool
	resume, stop func()
}

// taskStopped is the panic that unwinds an unfinished task.
type taskStopped struct{}

func (l *loop) spawn(in *process, body func(*task)) {
	t := &task{loop: l, in: in}
	next, stop := iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if r := recover(); r != nil && r != (taskStopped{}) {
				panic(r)
			}
		}()
		t.yield = yield
		body(t)
	})
	t.resume, t.stop = func() { next() }, stop
	l.tasks = append(l.tasks, t)
	l.after(0, in, t.resume)
}

func (t *task) park() {
	if !t.yield(struct{}{}) {
		panic(taskStopped{})
	}
}

func (t *task) sleep(d time.Duration) {
	t.loop.after(d, t.in, t.resume)
	t.park()
}

func (t *task) until(ready func() bool) {
	t.ready = ready
	t.loop.waiting = append(t.loop.waiting, t)
	t.park()
}

// call runs real code that may block. It must not touch the simulation's state.
func (t *task) call(blocking func()) {
	var returned atomic.Bool
	go func() {
		defer t.loop.stir()
		defer returned.Store(true)
		blocking()
	}()
	t.until(returned.Load)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
