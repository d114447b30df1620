package ownership_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

type simMachine struct {
	id    uuid.UUID
	name  string
	route *routeRow
	dials int
	// dialled holds the present link of each of its relays.
	dialled []*link

	// What the checks know of it.
	lastWriter  *link
	withdrawals []*withdrawal
	confirmed   int64 // the newest revision that is confirmed withdrawn
}

type linkState int

const (
	claiming linkState = iota
	holding
	releasing
	ended
)

// link is one connection from a relay to a node.
type link struct {
	name    string
	machine *simMachine
	life    *life
	state   linkState

	socket     *ownership.Socket
	claim      *ownership.Claim
	connection uuid.UUID

	// broken is the node's knowledge of relayLeft.
	relayLeft, broken bool
	// barred is set once its node has been told that the claim is withdrawn.
	barred bool
	// lastAnswer is when its node last heard from the ledger about it, or gave up waiting.
	lastAnswer, lastWrite time.Duration
}

func (s *simulation) addMachine(relays int) {
	m := &simMachine{id: uuid.New(), name: fmt.Sprint("m", len(s.machines)), route: &routeRow{revision: 1}}
	s.machines, s.ledger.routes[m.id] = append(s.machines, m), m.route
	for range relays {
		s.spawn(nil, func(t *task) { s.relay(t, m) })
	}
}

func (s *simulation) machine(id uuid.UUID) *simMachine {
	return s.machines[slices.IndexFunc(s.machines, func(m *simMachine) bool { return m.id == id })]
}

// relay dials any node, as through a load balancer. It never leaves because access was withdrawn.
func (s *simulation) relay(t *task, m *simMachine) {
	for backOff := 20 * tick; !s.closing; backOff = min(2*backOff, s.TTL/5) {
		t.sleep(s.between(tick, backOff))
		l := oneOf(&s.loop, s.nodes...).current
		if l == nil || !l.running() || l.fenced {
			continue
		}
		m.dials++
		k := &link{name: fmt.Sprintf("%s/%d", m.name, m.dials), machine: m, life: l}
		m.dialled = append(m.dialled, k)
		s.spawn(l.process, k.serve)
		t.until(func() bool {
			frozenAt := l.frozenAt.Load()
			return k.relayLeft || k.state > holding || frozenAt != nil && s.now > *frozenAt+s.TTL*2/3
		})
		m.dialled = slices.DeleteFunc(m.dialled, func(other *link) bool { return other == k })
		k.cut(s.between(0, s.TTL))
		if k.claim != nil {
			backOff = 10 * tick
		}
	}
}

// cut ends the link at the relay. Its node notices after noticed.
func (k *link) cut(noticed time.Duration) {
	k.relayLeft = true
	k.life.sim.after(noticed, nil, func() { k.broken = true })
}

// serve follows pkg/fleet/relays.go.
func (k *link) serve(t *task) {
	l, s := k.life, k.life.sim
	route := ownership.Route{Machine: k.machine.id, Revision: k.machine.route.revision}
	if s.strikes(delayed, 0.08) {
		t.sleep(s.delay())
	}
	socket, hangUp := s.connect()
	defer hangUp()
	defer func() { k.state = ended }()

	k.socket, s.lastClaiming = socket, k
	ordered := l.ordered()
	var claim *ownership.Claim
	var err error
	if t.call(func() { claim, err = l.in.Claim(route, socket) }); err != nil {
		s.log("%s refuses %s: %v", l.name, k.name, err)
		// The owner pings its link, and drops one that is silent.
		_, held := errors.AsType[*ownership.HeldError](err)
		if holder := s.links[k.machine.route.connection]; held && holder != nil && holder.relayLeft {
			holder.cut(s.TTL / 6)
		}
		return
	}
	if ordered {
		s.violated(errReturned, "%s claimed %s", l.name, k.name)
	}
	s.tally["claims"]++
	k.claim, k.state, l.links = claim, holding, append(l.links, k)
	s.typeIntoMachine(k.machine)

	barred := claim.Context().Done()
	t.until(func() bool { return k.broken || isClosed(barred) || isClosed(claim.Leaving()) })
	if isClosed(claim.Leaving()) {
		t.sleep(s.between(0, 400*tick))
	}
	// Unlike the fleet, this leaves the barring to Release, and goes on typing.
	k.state = releasing
	t.call(func() { claim.Release(nil) })
	s.typeInto([]*link{k})
	l.links = slices.DeleteFunc(l.links, func(other *link) bool { return other == k })
}

// connect makes a real connection on loopback, which the writes are too few to fill.
func (s *simulation) connect() (socket *ownership.Socket, hangUp func()) {
	relay := rig.Must(net.DialTCP("tcp", nil, s.listener.Addr().(*net.TCPAddr)))(s.t)
	socket = rig.Must(s.listener.Accept())(s.t).(*ownership.Socket)
	return socket, func() {
		socket.Reset()
		_ = relay.Close()
	}
}
