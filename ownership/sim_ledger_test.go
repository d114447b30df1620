package ownership_test

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
)

// verb names something that the database is asked to do.
type verb string

const (
	opGrant     verb = "grant"
	opRenew     verb = "renew"
	opSurrender verb = "surrender"
	opClaim     verb = "claim"
	opRelease   verb = "release"
	opRevise    verb = "revise"
	opOrder     verb = "order"
)

// needsCommit is true where COMMIT is a message of its own.
func (v verb) needsCommit() bool { return v == opClaim || v == opRevise }

// operation has the arguments of every verb. Each reads only its own.
type operation struct {
	verb verb
	ownership.Route
	node, incarnation, connection uuid.UUID
	ttl                           time.Duration
	orders                        ownership.Orders
}

type outcome struct {
	ownership.News
	epoch int64
	err   error
}

// memoryLedger follows the SQL in package migrations, as TestMemoryLedgerMatchesPostgres checks.
type memoryLedger struct {
	// now is the database's clock.
	now         time.Duration
	orders      map[uuid.UUID]ownership.Orders // by node; empty means serve
	leases      map[uuid.UUID]*leaseRow
	routes      map[uuid.UUID]*routeRow
	withdrawals []withdrawalRow
	open        []*transaction
}

type leaseRow struct {
	node    uuid.UUID
	expires time.Duration
}

type routeRow struct {
	revision, epoch   int64
	owner, connection uuid.UUID
}

type withdrawalRow struct{ connection, machine, incarnation uuid.UUID }

// transaction holds its route's lock, and for a claim a share in the claimer's orders.
type transaction struct {
	machine, node uuid.UUID
	apply         func()
}

func newMemoryLedger() *memoryLedger {
	return &memoryLedger{orders: map[uuid.UUID]ownership.Orders{}, leases: map[uuid.UUID]*leaseRow{}, routes: map[uuid.UUID]*routeRow{}}
}

func (m *memoryLedger) leaseLeft(incarnation uuid.UUID) time.Duration {
	if lease := m.leases[incarnation]; lease != nil {
		return max(lease.expires-m.now, 0)
	}
	return 0
}

// unconfirmed is [ownership.Postgres.Unconfirmed].
func (m *memoryLedger) unconfirmed(machine uuid.UUID) (incarnation uuid.UUID) {
	for _, w := range m.withdrawals {
		if w.machine == machine && m.leaseLeft(w.incarnation) > 0 {
			return w.incarnation
		}
	}
	return uuid.Nil
}

// mustWait reports whether op needs a lock that an open transaction holds.
func (m *memoryLedger) mustWait(op operation) bool {
	return slices.ContainsFunc(m.open, func(tx *transaction) bool {
		if op.verb == opOrder {
			return tx.node == op.node
		}
		return (op.verb.needsCommit() || op.verb == opRelease) && tx.machine == op.Machine
	})
}

// execute runs an op that need not wait. If it needs a commit, the caller must end tx.
func (m *memoryLedger) execute(op operation) (result outcome, tx *transaction) {
	if op.verb.needsCommit() {
		tx = &transaction{machine: op.Machine, apply: func() {}}
		m.open = append(m.open, tx)
	}
	switch op.verb {
	case opGrant:
		result.err = m.grant(op)
	case opRenew:
		result.News, result.err = m.renew(op)
	case opSurrender:
		if lease := m.leases[op.incarnation]; lease != nil {
			lease.expires = min(lease.expires, m.now)
		}
	case opClaim:
		result.epoch, result.err = m.claim(op, tx)
	case opRelease:
		m.release(op)
	case opRevise:
		tx.apply = func() { m.revise(op.Machine) }
	case opOrder:
		rank := func(o ownership.Orders) int { return slices.Index(everyOrder, o) }
		if standing, known := m.orders[op.node]; known && rank(op.orders) > rank(standing) {
			m.orders[op.node] = op.orders
		}
	}
	return result, tx
}

var everyOrder = []ownership.Orders{ownership.Drain, ownership.Fence, ownership.Gone}

// end reports false for a transaction that has ended already.
func (m *memoryLedger) end(tx *transaction, commit bool) bool {
	i := slices.Index(m.open, tx)
	if i < 0 {
		return false
	}
	m.open = slices.Delete(m.open, i, i+1)
	if commit {
		tx.apply()
	}
	return true
}

func (m *memoryLedger) refusalOf(node uuid.UUID) error {
	switch m.orders[node] {
	case "":
		return nil
	case ownership.Drain:
		return ownership.ErrDraining
	}
	return ownership.ErrDismissed
}

func (m *memoryLedger) grant(op operation) error {
	if err := m.refusalOf(op.node); err != nil {
		return err
	}
	if m.leases[op.incarnation] != nil {
		return errUnanswered // the primary key
	}
	m.orders[op.node] = ""
	m.leases[op.incarnation] = &leaseRow{op.node, m.now + op.ttl}
	return nil
}

func (m *memoryLedger) renew(op operation) (news ownership.News, err error) {
	lease := m.leases[op.incarnation]
	if lease == nil {
		return news, ownership.ErrExpired
	}
	switch orders := m.orders[lease.node]; {
	case orders == ownership.Fence, orders == ownership.Gone:
		return news, ownership.ErrDismissed
	case lease.expires <= m.now:
		return news, ownership.ErrExpired
	default:
		news.Drain = orders == ownership.Drain
	}
	lease.expires = m.now + op.ttl
	for _, w := range m.withdrawals {
		if w.incarnation == op.incarnation {
			news.Withdrawn = append(news.Withdrawn, w.connection)
		}
	}
	return news, nil
}

func (m *memoryLedger) claim(op operation, tx *transaction) (epoch int64, err error) {
	if lease := m.leases[op.incarnation]; lease != nil {
		tx.node = lease.node
	}
	route := m.routes[op.Machine]
	switch {
	case route.revision != op.Revision:
		return 0, ownership.ErrStale
	case m.leaseLeft(op.incarnation) == 0:
		return 0, ownership.ErrExpired
	case m.refusalOf(tx.node) != nil:
		return 0, m.refusalOf(tx.node)
	case route.connection == op.connection:
		return route.epoch, nil
	case m.leaseLeft(route.owner) > 0:
		return 0, &ownership.HeldError{Wait: m.leaseLeft(route.owner)}
	}
	tx.apply = func() { *route = routeRow{route.revision, route.epoch + 1, op.incarnation, op.connection} }
	return route.epoch + 1, nil
}

func (m *memoryLedger) release(op operation) {
	if route := m.routes[op.Machine]; route.connection == op.connection {
		route.owner, route.connection = uuid.Nil, uuid.Nil
	}
	m.withdrawals = slices.DeleteFunc(m.withdrawals, func(w withdrawalRow) bool { return w.connection == op.connection })
}

func (m *memoryLedger) revise(machine uuid.UUID) {
	route := m.routes[machine]
	route.revision++
	marked := slices.ContainsFunc(m.withdrawals, func(w withdrawalRow) bool { return w.connection == route.connection })
	if route.owner != uuid.Nil && !marked {
		m.withdrawals = append(m.withdrawals, withdrawalRow{route.connection, machine, route.owner})
	}
}
