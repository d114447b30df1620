package ownership_test

import (
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
)

// The rules that a run can break.
var (
	errNotOwner       = errors.New("a dispatch by other than the valid owner")
	errEpochFell      = errors.New("an epoch did not rise")
	errSlippedIn      = errors.New("a claim between a withdrawal's barrier and its commit")
	errAfterWithdrawn = errors.New("a dispatch after a withdrawal")
	errRevived        = errors.New("a fenced incarnation acts")
	errReturned       = errors.New("a node that was ordered out serves")
	errLeftBehind     = errors.New("a claim was left behind")
	errStuck          = errors.New("no progress without faults")
	errNeedlessFence  = errors.New("a short outage fenced a node")
	errLeaked         = errors.New("goroutines are left")
)

// typeInto writes to each link whose process runs, whatever has become of its claim.
func (s *simulation) typeInto(links []*link) {
	for _, k := range links {
		if !k.life.running() {
			continue
		}
		if n, _ := k.socket.Write([]byte{'x'}); n > 0 {
			s.dispatched(k)
		}
	}
}

func (s *simulation) typeIntoMachine(m *simMachine) {
	for _, p := range s.nodes {
		s.typeInto(slices.DeleteFunc(slices.Clone(p.links), func(k *link) bool { return k.machine != m }))
	}
}

// dispatched judges a write that reached the kernel.
func (s *simulation) dispatched(k *link) {
	l, m, last := k.life, k.machine, k.machine.lastWriter
	s.tally["writes"]++
	s.log("%s writes to %s", l.name, k.name)
	switch {
	case m.route.owner != l.in.ID() || m.route.connection != k.connection || m.route.epoch != k.claim.Epoch:
		s.violated(errNotOwner, "%s wrote to %s without its claim", l.name, k.name)
	case s.ledger.leaseLeft(l.in.ID()) == 0:
		s.violated(errNotOwner, "%s wrote to %s without a lease", l.name, k.name)
	case last != nil && last != k && last.claim.Epoch >= k.claim.Epoch:
		s.violated(errEpochFell, "%s has %d, after %s had %d", k.name, k.claim.Epoch, last.name, last.claim.Epoch)
	case k.claim.Revision <= m.confirmed:
		s.violated(errAfterWithdrawn, "%s wrote to %s after the confirmation", l.name, k.name)
	case k.barred, slices.ContainsFunc(m.withdrawals, func(w *withdrawal) bool { return w.link == k && w.returned.Load() }):
		s.violated(errAfterWithdrawn, "%s wrote to %s though it knew", l.name, k.name)
	case l.fenced:
		s.violated(errRevived, "%s wrote to %s", l.name, k.name)
	}
	m.lastWriter, k.lastWrite = k, s.now
}

// committed judges a change in the ledger, and has whoever lost by it try to write.
func (s *simulation) committed(x *exchange, result outcome) {
	switch {
	case result.err != nil:
	case x.verb == opSurrender:
		s.typeInto(x.life.links)
	case x.verb == opRelease:
		s.typeIntoMachine(s.machine(x.Machine))
	case x.verb == opClaim:
		m := s.machine(x.Machine)
		for _, w := range m.withdrawals {
			// A lease that is over keeps nobody out. The new claim is then withdrawn in its turn.
			k := w.link
			if !w.returned.Load() && x.link != k && x.Revision == k.claim.Revision && s.ledger.leaseLeft(k.life.in.ID()) > 0 {
				s.violated(errSlippedIn, "%s, while %s was barred", x.name, k.name)
			}
		}
		s.typeIntoMachine(m)
	}
}

// heard notes what a node must know from now on.
func (s *simulation) heard(x *exchange, result outcome) {
	if x.link != nil {
		x.link.lastAnswer = s.now
	}
	for _, connection := range result.Withdrawn {
		s.links[connection].barred = true
	}
	l := x.life
	l.draining = l.draining || result.Drain || errors.Is(result.err, ownership.ErrDraining)
	l.fenced = l.fenced || errors.Is(result.err, ownership.ErrExpired) || errors.Is(result.err, ownership.ErrDismissed)
}

// inspect follows an incarnation's deadline. It must never be the one to notice
// that it has passed, which would do the real code's work for it.
func (s *simulation) inspect(l *life) {
	now, remaining := l.clock(), l.in.Remaining()
	acts := remaining > 0 && !isClosed(l.in.Context().Done())
	if l.fenced = l.fenced || !acts || l.deadline != 0 && now >= l.deadline; l.fenced {
		if acts {
			s.violated(errRevived, "%s has %s left", l.name, remaining)
		}
		return
	}
	if deadline := now + remaining; deadline != l.deadline {
		l.deadline = deadline
		// The last write that a deadline allows is the likeliest to be too late.
		s.after(remaining-tick, nil, func() {
			if l.deadline == deadline {
				s.typeInto(l.links)
			}
		})
	}

	if ready := l.in.Ready() == nil; !ready {
		l.draining = true
		if m := s.ownedBy(l); m != nil && isClosed(l.in.Drain()) {
			s.violated(errLeftBehind, "the drain of %s has ended, and it owns %s", l.name, m.name)
		}
	} else if l.draining {
		s.violated(errReturned, "%s is ready", l.name)
	}
}

func (s *simulation) ownedBy(l *life) *simMachine {
	for _, m := range s.machines {
		if m.route.owner == l.in.ID() && s.ledger.leaseLeft(m.route.owner) > 0 {
			return m
		}
	}
	return nil
}

// audit looks for a claim that its node neither holds nor tries to release.
func (s *simulation) audit() {
	for _, m := range s.machines {
		k := s.links[m.route.connection]
		if k == nil || k.state != ended || k.life.fenced || !k.life.running() || s.now-k.lastAnswer < s.TTL/6 {
			continue
		}
		if !slices.ContainsFunc(s.exchanges, func(x *exchange) bool { return x.link == k }) {
			s.violated(errLeftBehind, "%s has forgotten %s", k.life.name, k.name)
		}
	}
	s.after(s.TTL/15, nil, s.audit)
}

// await gives the cluster a time without faults in which a lease can run out, and a relay find a node.
func (s *simulation) await(t *task, what string, holds func() bool) {
	for limit := s.now + 4*s.TTL; !holds(); t.sleep(s.TTL / 30) {
		if s.now > limit {
			s.violated(errStuck, "waited in vain until %s", what)
		}
	}
	s.log("%s", what)
}

// recovers checks liveness, and leaves every Machine with an owner that types.
func (s *simulation) recovers(t *task) {
	s.await(t, "drains and fences have ended", func() bool {
		return !slices.ContainsFunc(s.nodes, func(p *process) bool {
			l := p.current
			return p.terminating || p.ordered() && l != nil && !(s.ownedBy(l) == nil && (l.fenced || l.draining && isClosed(l.in.Drain())))
		})
	})
	for _, p := range s.nodes {
		p.terminating = p.ordered()
	}
	since := s.now
	s.await(t, "every node serves, and every Machine has an owner", func() bool {
		return !slices.ContainsFunc(s.nodes, func(p *process) bool { return !p.running() || p.ordered() || p.current == nil || p.current.fenced }) &&
			!slices.ContainsFunc(s.machines, func(m *simMachine) bool { return !s.usableSince(m, since) })
	})
}

func (s *simulation) usableSince(m *simMachine, since time.Duration) bool {
	k := s.links[m.route.connection]
	return k != nil && k.state == holding && !k.relayLeft && k.lastWrite > since &&
		k.claim.Revision == m.route.revision && s.ledger.unconfirmed(m.id) == uuid.Nil
}

// shutDown sends SIGTERM to all, after which every Machine must be free.
func (s *simulation) shutDown(t *task) {
	s.closing = true
	for _, p := range s.nodes {
		p.terminating = true
	}
	s.await(t, "every node has exited", func() bool {
		return !slices.ContainsFunc(s.nodes, func(p *process) bool { return !p.dead.Load() })
	})
	for _, m := range s.machines {
		if s.ledger.leaseLeft(m.route.owner) > 0 {
			s.violated(errLeftBehind, "%s has an owner after every node has exited", m.name)
		}
	}
}
