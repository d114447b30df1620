package ownership_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
)

// process is one run of a node's program.
type process struct {
	sim    *simulation
	slot   int
	label  string
	member ownership.Member
	booted time.Duration // what its clock read when the simulation began

	// A frozen process reads the time at which it froze, and its events wait. The
	// real code cannot be blocked instead, since it reads the clock under a mutex.
	frozenAt atomic.Pointer[time.Duration]
	backlog  []func()
	dead     atomic.Bool
	killed   chan struct{}

	path          [2]passage
	newestArrived [2]time.Duration

	attempts    int
	current     *life
	terminating bool
	// links holds every socket that was admitted, until well after its claim has ended.
	links []*link
}

// life is one attempt at an incarnation, and its [ownership.Ledger].
type life struct {
	*process
	name string
	in   *ownership.Incarnation

	// What the checks know of it.
	deadline         time.Duration
	fenced, draining bool
}

func (p *process) running() bool { return p.frozenAt.Load() == nil && !p.dead.Load() }

func (p *process) clock() time.Duration {
	if p.dead.Load() {
		return 1 << 62
	}
	if at := p.frozenAt.Load(); at != nil {
		return p.booted + *at
	}
	p.sim.stir()
	return p.booted + time.Since(p.sim.began)
}

func (s *simulation) boot(slot int) {
	p := &process{
		sim: s, slot: slot, label: fmt.Sprintf("%c%d", 'a'+slot, len(s.processes)), member: ownership.Member{ID: uuid.New()},
		booted: s.between(0, time.Hour), killed: make(chan struct{}),
	}
	s.nodes[slot], s.processes = p, append(s.processes, p)
	s.spawn(p, func(t *task) {
		p.succession(t)
		p.leave(t)
		s.log("%s exits", p.label)
		p.kill(0)
	})
	s.spawn(p, func(t *task) {
		for {
			t.sleep(s.between(0, s.TTL/8))
			s.typeInto(p.links)
		}
	})
}

// kill ends the process. Its relays notice after noticed, and a supervisor restarts it.
func (p *process) kill(noticed time.Duration) {
	s := p.sim
	if p.dead.Swap(true) {
		return
	}
	close(p.killed)
	s.waiting = slices.DeleteFunc(s.waiting, func(t *task) bool { return t.in == p })
	for _, m := range s.machines {
		for _, k := range m.dialled {
			if k.life.process == p {
				s.after(noticed, nil, func() { k.relayLeft = true })
			}
		}
	}
	s.after(s.between(0, s.TTL/2), nil, func() {
		if !s.closing {
			s.boot(p.slot)
		}
	})
}

// succession follows pkg/node/succession.go, and returns at SIGTERM.
func (p *process) succession(t *task) {
	terminating := func() bool { return p.terminating }
	for !p.terminating {
		switch err := p.begin(t); {
		case err == nil:
			fence := p.current.in.Context().Done()
			t.until(func() bool { return p.terminating || isClosed(fence) })
		case errors.Is(err, errUnanswered):
			t.sleep(250 * time.Millisecond)
		default:
			p.sim.log("%s stays out: %v", p.label, err)
			t.until(terminating)
		}
	}
}

func (p *process) begin(t *task) (err error) {
	s := p.sim
	if old := p.current; old != nil {
		if t.call(func() { err = old.in.Stop(context.Background()) }); err != nil {
			return err
		}
	}
	p.attempts++
	l, ordered := &life{process: p, name: fmt.Sprintf("%s.%d", p.label, p.attempts)}, p.ordered()
	var in *ownership.Incarnation
	if t.call(func() { in, err = ownership.Start(context.Background(), l, p.clock, s.Timing, p.member) }); err != nil {
		return err
	}
	if ordered {
		s.violated(errReturned, "%s started", l.name)
	}
	l.in, p.current = in, l
	s.tally["incarnations"]++
	return nil
}

func (p *process) ordered() bool { return p.sim.ledger.orders[p.member.ID] != "" }

func (p *process) leave(t *task) {
	l := p.current
	if l == nil {
		return
	}
	if l.in.Check() == nil && l.order(t, p, ownership.Drain) == nil {
		drained := l.in.Drain()
		t.until(func() bool { return isClosed(drained) })
	}
	var err error
	if t.call(func() { err = l.in.Stop(context.Background()) }); err == nil {
		_ = l.order(t, p, ownership.Gone)
	}
}

func (l *life) order(t *task, to *process, orders ownership.Orders) (err error) {
	t.call(func() { err = l.askWithin(3*time.Second, operation{verb: opOrder, node: to.member.ID, orders: orders}) })
	return err
}

// wake makes a node renew at once, if the hop reaches it.
func (p *process) wake() {
	if s := p.sim; s.chance(0.7) {
		s.after(s.between(tick, 4*tick), p, func() {
			if l := p.current; l != nil && l.in.Check() == nil {
				go func() { _ = l.in.Renew() }()
			}
		})
	}
}

// withdrawal is a change of access that the owner makes, while it keeps the claim.
type withdrawal struct {
	link     *link
	returned atomic.Bool
}

// withdraw follows pkg/fleet/withdraw.go.
func (l *life) withdraw(t *task, m *simMachine) {
	s, revision := l.sim, m.route.revision
	// While it waits for a pooled connection, no lock keeps a relay out.
	var queued time.Duration
	if s.strikes(delayed, 0.5) {
		queued = s.delay()
	}
	commit := func() error {
		time.Sleep(queued)
		return l.askWithin(10*time.Second, operation{verb: opRevise, Route: ownership.Route{Machine: m.id}})
	}
	var err error
	if k := s.links[m.route.connection]; k != nil && k.life == l && k.state == holding {
		s.tally[withdrawnByOwner]++
		t.sleep(s.between(0, 50*tick))
		// A link that ended during that quiesce has no claim left to keep.
		w := &withdrawal{link: k}
		if k.state == holding {
			m.withdrawals = append(m.withdrawals, w)
		}
		s.log("%s bars %s", l.name, k.name)
		t.call(func() {
			err = k.claim.Withdraw(ownership.ErrWithdrawn, func() error {
				defer w.returned.Store(true)
				return commit()
			})
		})
	} else {
		s.tally[withdrawnByOther]++
		t.call(func() { err = commit() })
	}
	if err != nil {
		return
	}
	if k := s.links[m.route.connection]; k != nil {
		k.life.wake()
	}
	t.until(func() bool { return s.ledger.unconfirmed(m.id) == uuid.Nil })
	s.log("%s revision %d is confirmed withdrawn", m.name, revision)
	m.confirmed = max(m.confirmed, revision)
	s.typeIntoMachine(m)
}
