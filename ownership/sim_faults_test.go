package ownership_test

import (
	"time"

	"github.com/owlmux/owlmux/ownership"
)

type fault = string

// These befall messages.
const (
	delayed          fault = "delayed"
	lost             fault = "lost"
	reset            fault = "reset"
	duplicated       fault = "duplicated"
	commitLate       fault = "COMMIT late"
	commitUnanswered fault = "COMMIT unanswered"
)

// These befall a node, a Machine or the database.
const (
	outage      fault = "outage"
	partition   fault = "partition"
	pause       fault = "pause"
	suspend     fault = "suspend"
	crash       fault = "crash"
	sigterm     fault = "SIGTERM"
	clockStep   fault = "clock step"
	drainOrder  fault = "drain"
	fenceOrder  fault = "fence"
	linkCut     fault = "link cut"
	reenrolment fault = "withdrawal"
)

// These follow from others, and are only counted.
const (
	reordered        fault = "reordered"
	withdrawnByOwner fault = "withdrawal by the owner"
	withdrawnByOther fault = "withdrawal by another node"
)

var (
	messageFaults = []fault{delayed, lost, reset, duplicated, commitLate, commitUnanswered}
	blows         = []fault{outage, partition, pause, suspend, crash, sigterm, clockStep, drainOrder, fenceOrder, linkCut, reenrolment}
)

// weather is the faults of one storm. Each leaves out about half of them, since
// one that ends a lease tends to wipe away what the others have done.
type weather struct {
	messages map[fault]bool
	blows    []fault
}

func (s *simulation) randomWeather() weather {
	w := weather{messages: map[fault]bool{}, blows: []fault{oneOf(&s.loop, blows...)}}
	for _, f := range messageFaults {
		w.messages[f] = s.chance(0.5)
	}
	for _, f := range blows {
		if s.chance(0.35) {
			w.blows = append(w.blows, f)
		}
	}
	return w
}

// storm returns once the last of its faults is over.
func (s *simulation) storm(t *task, w weather, length time.Duration) {
	s.log("storm of %v and %v", w.blows, w.messages)
	s.weather = w
	for ends := s.now + length; s.now < ends; t.sleep(s.between(0, s.TTL/2)) {
		s.blow(oneOf(&s.loop, s.nodes...), oneOf(&s.loop, s.machines...))
	}
	s.weather = weather{}
	const lastMessages = 20 * tick
	t.until(func() bool { return s.now > s.troubledUntil+lastMessages })
	s.log("calm")
}

func (s *simulation) strikes(f fault, probability float64) bool {
	if !s.weather.messages[f] || !s.chance(probability) {
		return false
	}
	s.tally[f]++
	s.log("fault: %s", f)
	return true
}

// ambush aims a blow at the few milliseconds in which x is under way, which chance alone would seldom hit.
func (s *simulation) ambush(x *exchange, probability float64) {
	if len(s.weather.blows) == 0 || !s.chance(probability) {
		return
	}
	m := oneOf(&s.loop, s.machines...)
	if x.verb.needsCommit() {
		m = s.machine(x.Machine)
	}
	s.after(s.between(0, 8*tick), nil, func() { s.blow(x.life.process, m) })
}

// delay is how long a message is held up.
func (s *simulation) delay() time.Duration {
	return s.troubledFor(s.between(tick, oneOf(&s.loop, s.TTL/50, s.TTL/10, s.TTL/3, s.TTL)))
}

// spell is how long a blow lasts. Many end close to the victim's deadline.
func (s *simulation) spell() time.Duration {
	usable := s.TTL - s.Margin
	return s.troubledFor(oneOf(&s.loop, s.between(tick, usable), s.between(usable-s.TTL/6, usable), s.between(usable, 2*s.TTL)))
}

func (s *simulation) troubledFor(d time.Duration) time.Duration {
	s.troubledUntil = max(s.troubledUntil, s.now+d)
	return d
}

func (s *simulation) blow(p *process, m *simMachine) {
	if len(s.weather.blows) == 0 || p.dead.Load() {
		return
	}
	f := oneOf(&s.loop, s.weather.blows...)
	if s.inflict(f, p, m) {
		s.tally[f]++
		s.log("fault: %s, aimed at %s and %s", f, p.label, m.name)
	}
}

// inflict reports false if the fault is not possible just now.
func (s *simulation) inflict(f fault, p *process, m *simMachine) bool {
	switch f {
	case outage:
		return s.obstruct(&s.database)
	case partition:
		return s.obstruct(oneOf(&s.loop, []*passage{&p.path[toDatabase], &p.path[toNode]}, []*passage{&p.path[toDatabase]}, []*passage{&p.path[toNode]})...)
	case pause, suspend:
		return s.freeze(p, f)
	case crash:
		// A host that loses power closes no connection.
		p.kill(s.troubledFor(oneOf(&s.loop, 0, s.TTL*2/3)))
	case sigterm:
		p.terminating = true
	case clockStep:
		return s.stepClock(oneOf(&s.loop, s.Margin, s.between(tick, s.Margin)))
	case drainOrder:
		return s.orderOut(p, ownership.Drain)
	case fenceOrder:
		return s.orderOut(p, ownership.Fence)
	case linkCut:
		for _, k := range m.dialled {
			k.cut(s.troubledFor(oneOf(&s.loop, 0, s.between(0, s.TTL))))
		}
		return len(m.dialled) > 0
	case reenrolment:
		if k := s.links[m.route.connection]; k != nil && s.chance(0.5) {
			p = k.life.process
		}
		return s.operate(p, func(t *task, l *life) { l.withdraw(t, m) })
	}
	return true
}

func (s *simulation) obstruct(paths ...*passage) bool {
	how, spell := oneOf(&s.loop, silent, refusing), s.spell()
	wasPassing := *paths[0] == passing
	for _, path := range paths {
		if *path == passing {
			*path = how
			s.after(spell, nil, func() { *path = passing })
		}
	}
	return wasPassing
}

// freeze stops a process, whose clock has jumped when it runs again. After a
// pause its timers are overdue. After a suspend they know nothing.
func (s *simulation) freeze(p *process, how fault) bool {
	if !p.running() {
		return false
	}
	spell := s.spell()
	p.frozenAt.Store(new(s.now))
	if l := p.current; how == pause && l != nil {
		p.backlog = append(p.backlog, func() { _ = l.in.Check() })
	}
	for _, x := range s.exchanges {
		if how == suspend && x.life.process == p {
			x.overslept += spell
		}
	}
	s.after(spell, nil, func() {
		s.log("%s thaws", p.label)
		p.frozenAt.Store(nil)
		for _, do := range p.backlog {
			s.after(s.between(0, 3*tick), p, do)
		}
		p.backlog = nil
	})
	return true
}

// stepClock takes at most one step in a lease's length, since steps add up.
func (s *simulation) stepClock(by time.Duration) bool {
	if s.now < s.nextStep {
		return false
	}
	s.nextStep = s.now + s.TTL
	s.skew += by
	s.log("the database's clock steps by %s", by)
	return true
}

// operate runs an operator's request on p.
func (s *simulation) operate(p *process, request func(*task, *life)) bool {
	l := p.current
	if l == nil || !p.running() {
		return false
	}
	s.spawn(p, func(t *task) { request(t, l) })
	return true
}

func (s *simulation) orderOut(p *process, orders ownership.Orders) bool {
	// Restarts keep a storm from running out of nodes.
	s.after(s.between(s.TTL/2, 2*s.TTL), nil, func() {
		if p.ordered() && len(s.weather.blows) > 0 {
			p.terminating = true
		}
	})
	return s.operate(oneOf(&s.loop, s.nodes...), func(t *task, l *life) {
		if l.order(t, p, orders) == nil {
			p.wake()
		}
	})
}
