package ownership_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
)

// errUnanswered stands for every error that leaves the outcome unknown.
var errUnanswered = errors.New("no answer")

// exchange is one call to the ledger. Its caller blocks until the loop answers.
type exchange struct {
	operation
	ctx    context.Context
	life   *life
	link   *link // of a claim or release
	answer chan outcome

	name string
	tx   *transaction
	// overslept is how long the caller's timeout stood still in a suspend.
	overslept                      time.Duration
	timedOut, committing, answered bool
}

// ask is all that the real code's goroutines do to the simulation, apart from reading a clock.
func (l *life) ask(ctx context.Context, op operation) outcome {
	s, x := l.sim, &exchange{operation: op, ctx: ctx, life: l, answer: make(chan outcome, 1)}
	s.inboxMu.Lock()
	s.inbox = append(s.inbox, x)
	s.inboxMu.Unlock()
	s.stir()
	defer context.AfterFunc(ctx, s.stir)()
	select {
	case result := <-x.answer:
		return result
	case <-l.killed:
		return outcome{err: errUnanswered}
	}
}

func (l *life) Grant(ctx context.Context, id uuid.UUID, node ownership.Member, ttl time.Duration) error {
	return l.ask(ctx, operation{verb: opGrant, incarnation: id, node: node.ID, ttl: ttl}).err
}

func (l *life) Renew(ctx context.Context, id uuid.UUID, ttl time.Duration) (ownership.News, error) {
	result := l.ask(ctx, operation{verb: opRenew, incarnation: id, ttl: ttl})
	return result.News, result.err
}

func (l *life) Surrender(ctx context.Context, id uuid.UUID) error {
	return l.ask(ctx, operation{verb: opSurrender, incarnation: id}).err
}

func (l *life) Claim(ctx context.Context, route ownership.Route, id, connection uuid.UUID) (int64, error) {
	result := l.ask(ctx, operation{verb: opClaim, Route: route, incarnation: id, connection: connection})
	return result.epoch, result.err
}

func (l *life) Release(ctx context.Context, machine, connection uuid.UUID) error {
	return l.ask(ctx, operation{verb: opRelease, Route: ownership.Route{Machine: machine}, connection: connection}).err
}

func (l *life) askWithin(timeout time.Duration, op operation) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return l.ask(ctx, op).err
}

// collect sends what was asked since the last event, in an order that owes
// nothing to the scheduler or to the real code's random ids.
func (s *simulation) collect() {
	s.inboxMu.Lock()
	asked := s.inbox
	s.inbox = nil
	s.inboxMu.Unlock()
	for _, x := range asked {
		s.identify(x)
	}
	slices.SortFunc(asked, func(a, b *exchange) int { return cmp.Compare(a.name, b.name) })
	for _, x := range asked {
		s.exchanges = append(s.exchanges, x)
		s.after(0, x.life.process, func() { s.send(x) })
	}

	s.exchanges = slices.DeleteFunc(s.exchanges, func(x *exchange) bool { return x.answered || x.life.dead.Load() })
	for _, x := range s.exchanges {
		if !x.timedOut && x.ctx.Err() != nil {
			x.timedOut = true
			s.after(x.overslept, x.life.process, func() { s.reply(x, outcome{err: errUnanswered}) })
		}
	}
}

func (s *simulation) identify(x *exchange) {
	x.name = x.life.name + " " + string(x.verb)
	switch x.verb {
	case opClaim, opRelease:
		// A new connection is that of the claim which the last event began.
		x.link = cmp.Or(s.links[x.connection], s.lastClaiming)
		s.links[x.connection], x.link.connection = x.link, x.connection
		x.name += " " + x.link.name
	case opRevise:
		x.name += " " + s.machine(x.Machine).name
	case opOrder:
		x.name += " " + string(x.orders)
	}
}

func (s *simulation) send(x *exchange) {
	if x.ctx.Err() != nil {
		return
	}
	s.log("%s?", x.name)
	if x.verb == opRenew {
		s.ambush(x, 0.04)
	}
	s.carry(x, toDatabase, func() { s.execute(x) })
	if s.strikes(duplicated, 0.08) {
		// The copy has no caller, so a transaction that it opens never commits.
		stray := &exchange{operation: x.operation, life: x.life, name: x.name + " (copy)", answered: true}
		s.after(s.delay(), nil, func() { s.carry(stray, toDatabase, func() { s.execute(stray) }) })
	}
}

func (s *simulation) execute(x *exchange) {
	if s.ledger.mustWait(x.operation) {
		s.blocked = append(s.blocked, x)
		if x.verb == opOrder {
			// It is a fault that has yet to strike.
			s.troubledFor(s.idleTimeout())
		}
		return
	}
	var result outcome
	result, x.tx = s.ledger.execute(x.operation)
	s.log("%s at the database: %v", x.name, result.err)
	if x.tx == nil {
		s.committed(x, result)
		s.carry(x, toNode, func() { s.reply(x, result) })
		return
	}
	if x.verb == opRevise || result.err == nil {
		s.ambush(x, 0.3)
	}
	s.after(s.idleTimeout(), nil, func() {
		if !x.committing {
			s.endTransaction(x, false)
		}
	})
	// A caller that has given up has closed its connection.
	rollBack := func() { s.carry(x, toDatabase, func() { s.endTransaction(x, false) }) }
	if x.answered || x.life.dead.Load() {
		rollBack()
		return
	}
	s.carry(x, toNode, func() {
		if x.answered {
			rollBack()
		} else {
			s.carry(x, toDatabase, func() { s.commit(x, result) })
		}
	})
}

// idleTimeout is the idle_in_transaction_session_timeout that pkg/node sets.
func (s *simulation) idleTimeout() time.Duration { return min(s.TTL/2, 5*time.Second) }

func (s *simulation) commit(x *exchange, result outcome) {
	x.committing = true
	var flush time.Duration
	if result.err == nil && s.strikes(commitLate, 0.25) {
		flush = s.delay()
	}
	s.after(flush, nil, func() {
		if !s.endTransaction(x, true) {
			result = outcome{err: errUnanswered}
		}
		s.committed(x, result)
		if result.err == nil && s.strikes(commitUnanswered, 0.5) {
			if result = (outcome{err: errUnanswered}); s.chance(0.5) {
				return
			}
		}
		s.carry(x, toNode, func() { s.reply(x, result) })
	})
}

func (s *simulation) endTransaction(x *exchange, commit bool) bool {
	if !s.ledger.end(x.tx, commit) {
		return false
	}
	s.log("%s ends, committed: %t", x.name, commit)
	for _, waiter := range s.blocked {
		s.after(s.between(0, tick), nil, func() { s.execute(waiter) })
	}
	s.blocked = nil
	return true
}

func (s *simulation) reply(x *exchange, result outcome) {
	if x.answered {
		return
	}
	x.answered = true
	s.log("%s: %v, epoch %d, drain %t, %d withdrawn", x.name, result.err, result.epoch, result.Drain, len(result.Withdrawn))
	s.heard(x, result)
	x.answer <- result
}

type direction int

const (
	toDatabase direction = iota
	toNode
)

// passage is what a path does with messages.
type passage string

const (
	passing  passage = ""
	silent   passage = "silent"
	refusing passage = "refusing"
)

// carry takes one message of an exchange across the network.
func (s *simulation) carry(x *exchange, way direction, arrive func()) {
	p, latency := x.life.process, s.between(tick, 4*tick)
	fail := func() { s.after(tick, p, func() { s.reply(x, outcome{err: errUnanswered}) }) }
	switch {
	case s.strikes(lost, 0.04):
		return
	case s.strikes(reset, 0.04):
		// The caller gives up at once, and its message may yet arrive.
		fail()
		latency = s.delay()
	case s.strikes(delayed, 0.08):
		latency = s.delay()
	}
	sent := s.now
	s.after(latency, nil, func() {
		switch cmp.Or(s.database, p.path[way]) {
		case silent:
		case refusing:
			fail()
		case passing:
			if sent+4*tick < p.newestArrived[way] {
				s.tally[reordered]++
			}
			p.newestArrived[way] = max(p.newestArrived[way], sent)
			if way == toNode {
				s.after(0, p, arrive)
			} else {
				arrive()
			}
		}
	})
}
