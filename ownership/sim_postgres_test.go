package ownership_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

// Time passes by ageing the leases, in strides so long that the test's own duration rounds away.
const (
	twinTTL    = 50 * time.Minute
	twinStride = 20 * time.Minute
	twinGrain  = 10 * time.Minute
	// twinSpan stays short of the day after which PostgreSQL clears leases away.
	twinSpan = 20 * time.Hour
)

// twins does everything to both ledgers.
type twins struct {
	real   *world
	memory *memoryLedger
	seen   map[string]bool

	nodes, machines, incarnations []uuid.UUID
	// claims holds every claim asked for, so that they can be repeated and released.
	claims []operation
}

func init() {
	rig.SeedProperties()
	_ = flag.Set("rapid.checks", strconv.Itoa(rig.Rounds(40)))
}

func TestMemoryLedgerMatchesPostgres(t *testing.T) {
	w, seen := newWorld(t), map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		w.exec(`DELETE FROM withdrawals; DELETE FROM machines; DELETE FROM incarnations; DELETE FROM nodes`)
		// The first incarnation was never granted.
		p := &twins{real: w, memory: newMemoryLedger(), seen: seen, incarnations: []uuid.UUID{uuid.New()}}
		for range 2 {
			machine, node, incarnation := w.route().Machine, uuid.New(), uuid.New()
			p.machines, p.nodes, p.incarnations = append(p.machines, machine), append(p.nodes, node), append(p.incarnations, incarnation)
			p.memory.routes[machine] = &routeRow{revision: 1}
			p.both(t, operation{verb: opGrant, node: node, incarnation: incarnation, ttl: twinTTL})
		}
		for range 24 {
			switch rapid.SampledFrom([]string{"alone", "alone", "alone", "alone", "overlap", "age"}).Draw(t, "step") {
			case "alone":
				p.both(t, p.draw(t, everyVerb...))
			case "overlap":
				p.overlap(t)
			case "age":
				p.age(t)
			}
			p.compareRows(t)
		}
	})
	for _, rare := range []string{
		"claim: held", "claim: " + ownership.ErrStale.Error(), "claim: " + ownership.ErrExpired.Error(), "claim: " + ownership.ErrDraining.Error(),
		"renew: " + ownership.ErrExpired.Error(), "renew: " + ownership.ErrDismissed.Error(), "grant: " + ownership.ErrDraining.Error(),
		"news of a drain", "news of a withdrawal", "release waits for claim", "release waits for revise", "order waits for claim",
	} {
		if !seen[rare] && !t.Failed() {
			t.Errorf("no sequence reached %q", rare)
		}
	}
}

var everyVerb = []verb{opClaim, opRenew, opRevise, opRelease, opClaim, opRenew, opClaim, opGrant, opOrder, opSurrender}

// pickRecent favours the end of the list, since rapid favours small numbers.
func pickRecent[T any](t *rapid.T, label string, from []T) T {
	return from[len(from)-1-rapid.IntRange(0, len(from)-1).Draw(t, label)]
}

func (p *twins) draw(t *rapid.T, verbs ...verb) operation {
	op := operation{
		Route: ownership.Route{Machine: pickRecent(t, "machine", p.machines)},
		node:  pickRecent(t, "node", p.nodes), incarnation: pickRecent(t, "incarnation", p.incarnations), connection: uuid.New(),
	}
	op.Revision = p.memory.routes[op.Machine].revision
	if len(p.claims) > 0 && rapid.Bool().Draw(t, "as an earlier claim") {
		op = pickRecent(t, "claim", p.claims)
	}
	op.verb, op.ttl = rapid.SampledFrom(verbs).Draw(t, "verb"), twinTTL
	switch op.verb {
	case opClaim:
		p.claims = append(p.claims, op)
	case opOrder:
		op.orders = rapid.SampledFrom(everyOrder).Draw(t, "orders")
	case opGrant:
		if rapid.Bool().Draw(t, "a new incarnation") {
			op.incarnation = uuid.New()
			p.incarnations = append(p.incarnations, op.incarnation)
		}
	}
	return op
}

func (p *twins) onPostgres(op operation) (result outcome) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	switch db := p.real.Postgres; op.verb {
	case opGrant:
		node := member("node")
		node.ID = op.node
		result.err = db.Grant(ctx, op.incarnation, node, op.ttl)
	case opRenew:
		result.News, result.err = db.Renew(ctx, op.incarnation, op.ttl)
	case opSurrender:
		result.err = db.Surrender(ctx, op.incarnation)
	case opClaim:
		result.epoch, result.err = db.Claim(ctx, op.Route, op.incarnation, op.connection)
	case opRelease:
		result.err = db.Release(ctx, op.Machine, op.connection)
	case opRevise:
		result.err = pgx.BeginFunc(ctx, p.real.pool, func(tx pgx.Tx) error {
			_, err := ownership.Revise(ctx, tx, op.Machine)
			return err
		})
	case opOrder:
		result.err = db.Order(ctx, op.node, op.orders)
	}
	return result
}

func (p *twins) inMemory(op operation) outcome {
	result, tx := p.memory.execute(op)
	p.memory.end(tx, true)
	return result
}

func (p *twins) both(t *rapid.T, op operation) { p.compare(t, op, p.onPostgres(op), p.inMemory(op)) }

func (p *twins) compare(t *rapid.T, op operation, real, memory outcome) {
	if describeOutcome(real) != describeOutcome(memory) {
		t.Fatalf("%s gave %+v in PostgreSQL and %+v in memory", op.verb, real, memory)
	}
	p.saw(true, fmt.Sprintf("%s: %s", op.verb, refusalName(real.err)))
	p.saw(real.Drain, "news of a drain")
	p.saw(len(real.Withdrawn) > 0, "news of a withdrawal")
}

func (p *twins) saw(did bool, what string) { p.seen[what] = p.seen[what] || did }

func refusalName(err error) string {
	for _, known := range []error{nil, ownership.ErrStale, ownership.ErrExpired, ownership.ErrDraining, ownership.ErrDismissed} {
		if errors.Is(err, known) {
			return fmt.Sprint(known)
		}
	}
	if _, held := errors.AsType[*ownership.HeldError](err); held {
		return "held"
	}
	return errUnanswered.Error()
}

func describeOutcome(o outcome) string {
	var wait time.Duration
	if held, ok := errors.AsType[*ownership.HeldError](o.err); ok {
		wait = held.Wait.Round(twinGrain)
	}
	return fmt.Sprint(refusalName(o.err), wait, o.epoch, o.Drain, slices.Sorted(slices.Values(uuid.UUIDs(o.Withdrawn).Strings())))
}

// overlap runs one operation while another's transaction is open. Both ledgers must agree on whether it waits.
func (p *twins) overlap(t *rapid.T) {
	ctx := context.Background()
	first, second := p.draw(t, opClaim, opRevise), p.draw(t, opRelease, opOrder, opClaim, opRenew, opRevise, opGrant, opSurrender)
	commit := rapid.Bool().Draw(t, "commit")
	tx := rig.Must(p.real.pool.Begin(ctx))(p.real.t)
	defer tx.Rollback(ctx)
	if first.verb == opRevise {
		rig.Must(ownership.Revise(ctx, tx, first.Machine))(p.real.t)
	} else {
		rig.Must(tx.Exec(ctx, `SELECT claim_route($1, $2, $3, $4)`, first.Machine, first.Revision, first.incarnation, first.connection))(p.real.t)
	}
	_, open := p.memory.execute(first)

	real := make(chan outcome, 1)
	go func() { real <- p.onPostgres(second) }()
	var waits bool
	rig.Eventually(p.real.t, "the operation has ended or waits", func() bool {
		rig.Check(p.real.t, p.real.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)`).Scan(&waits))
		return waits || len(real) > 0
	})
	// A claim also locks a lease that it found expired. Waiting for that is only a delay, as the outcome shows.
	onExpiredLease := (second.verb == opRenew || second.verb == opSurrender) && p.memory.leaseLeft(second.incarnation) == 0
	mustWait := p.memory.mustWait(second)
	if waits != mustWait && !onExpiredLease {
		t.Fatalf("%s during %s waits: %t in PostgreSQL and %t in memory", second.verb, first.verb, waits, mustWait)
	}
	p.saw(mustWait, fmt.Sprintf("%s waits for %s", second.verb, first.verb))

	var memory outcome
	if !mustWait {
		memory = p.inMemory(second)
	}
	if p.memory.end(open, commit); mustWait {
		memory = p.inMemory(second)
	}
	if commit {
		rig.Check(p.real.t, tx.Commit(ctx))
	} else {
		rig.Check(p.real.t, tx.Rollback(ctx))
	}
	p.compare(t, second, <-real, memory)
}

func (p *twins) age(t *rapid.T) {
	if by := twinStride * time.Duration(rapid.IntRange(1, 3).Draw(t, "strides")); p.memory.now+by < twinSpan {
		p.memory.now += by
		p.real.exec(`UPDATE incarnations SET expires_at = expires_at - $1::interval`, by)
	}
}

func (p *twins) compareRows(t *rapid.T) {
	ctx := context.Background()
	for _, machine := range p.machines {
		var route routeRow
		var holder uuid.UUID
		rig.Check(p.real.t, p.real.pool.QueryRow(ctx, `SELECT revision, epoch, owner, connection FROM routes WHERE machine_id = $1`, machine).
			Scan(&route.revision, &route.epoch, &route.owner, &route.connection))
		if h := rig.Must(p.real.Unconfirmed(ctx, machine))(p.real.t); h != nil {
			holder = h.Incarnation
		}
		if route != *p.memory.routes[machine] || holder != p.memory.unconfirmed(machine) {
			t.Fatalf("PostgreSQL has %v, unconfirmed by %v; memory has %v and %v", route, holder, *p.memory.routes[machine], p.memory.unconfirmed(machine))
		}
	}
	var id uuid.UUID
	var left time.Duration
	rows, _ := p.real.pool.Query(ctx, `SELECT id, coalesce(lease_left(id), '0') FROM unnest($1::uuid[]) id`, p.incarnations)
	if _, err := pgx.ForEachRow(rows, []any{&id, &left}, func() error {
		if want := p.memory.leaseLeft(id); left.Round(twinGrain) != want {
			return fmt.Errorf("a lease has %s left in PostgreSQL and %s in memory", left, want)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}
