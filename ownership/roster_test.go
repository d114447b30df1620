package ownership_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

// join grants a lease that nothing renews.
func (w *world) join(name string) (node ownership.Member, incarnation uuid.UUID) {
	node, incarnation = member(name), uuid.New()
	rig.Check(w.t, w.Grant(w.t.Context(), incarnation, node, time.Hour))
	return node, incarnation
}

func (w *world) expiry(incarnation uuid.UUID) (at time.Time) {
	rig.Check(w.t, w.pool.QueryRow(w.t.Context(), `SELECT expires_at FROM incarnations WHERE id = $1`, incarnation).Scan(&at))
	return at
}

func TestOrdersBindTheProcessAndLeaveItsLeaseAlone(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	node, in := w.join("a")
	claim := func() error { _, err := w.Postgres.Claim(ctx, w.route(), in, uuid.New()); return err }

	rig.Check(t, w.Order(ctx, node.ID, ownership.Drain))
	wantError(t, claim(), ownership.ErrDraining)
	wantError(t, w.Grant(ctx, uuid.New(), node, time.Hour), ownership.ErrDraining)
	rig.WantEqual(t, "told to drain", rig.Must(w.Renew(ctx, in, time.Hour))(t).Drain, true)

	before := w.expiry(in)
	rig.Check(t, errors.Join(w.Order(ctx, node.ID, ownership.Fence), w.Order(ctx, node.ID, ownership.Drain)))
	_, err := w.Renew(ctx, in, time.Hour)
	wantError(t, err, ownership.ErrDismissed)
	wantError(t, claim(), ownership.ErrDismissed)
	rig.WantEqual(t, "the lease's end", w.expiry(in), before)

	// It sleeps for days, and its leases are swept away.
	w.exec(`UPDATE incarnations SET expires_at = now() - interval '2 days'`)
	w.join("b")
	w.join("c")
	wantError(t, w.Grant(ctx, uuid.New(), node, time.Hour), ownership.ErrDismissed)
	w.join("a")
}

func TestNothingCommitsAfterAnOrderThatItDidNotSee(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	node, in := w.join("a")
	order := func(orders ownership.Orders) func() error {
		return func() error { return w.Order(ctx, node.ID, orders) }
	}
	rig.Check(t, w.during(fmt.Sprintf(`SELECT claim_route('%s', 1, '%s', gen_random_uuid())`, w.route().Machine, in), order(ownership.Drain), `SELECT`))
	rig.Check(t, w.during(fmt.Sprintf(`SELECT renew_lease('%s', '1 hour')`, in), order(ownership.Fence), `SELECT`))
}

func TestNodesThatDifferCannotJoinTogether(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	node := member("b")
	first := fmt.Sprintf(`SELECT grant_lease(gen_random_uuid(), '1 hour', gen_random_uuid(), 'a', '', '{"build": "0"}', %d)`, node.Schema)
	err := w.during(first, func() error { return w.Grant(ctx, uuid.New(), node, time.Hour) }, `SELECT`)
	if mismatch, ok := errors.AsType[*ownership.MismatchError](err); !ok || mismatch.Node != "a" {
		t.Fatal(err)
	}
	w.exec(`UPDATE incarnations SET expires_at = now()`)
	rig.Check(t, w.Grant(ctx, uuid.New(), node, time.Hour))
	node.Schema--
	wantError(t, w.Grant(ctx, uuid.New(), node, time.Hour), ownership.ErrSchema)
}

func TestWithdrawnClaimIsKeptUntilItsOwnerOrItsLeaseEndsIt(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, owner := w.join("owner")
	_, rival := w.join("rival")
	route, connection := w.route(), uuid.New()
	isPending := func() bool { return rig.Must(w.Unconfirmed(ctx, route.Machine))(t) != nil }
	rig.Must(w.Postgres.Claim(ctx, route, owner, connection))(t)

	rig.WantEqual(t, "who must confirm", w.revise(route), "owner")
	route.Revision++
	_, err := w.Postgres.Claim(ctx, route, rival, uuid.New())
	wantHeld(t, err)
	for range 2 {
		rig.WantEqual(t, "news", fmt.Sprint(rig.Must(w.Renew(ctx, owner, time.Hour))(t).Withdrawn), fmt.Sprint([]uuid.UUID{connection}))
	}
	rig.WantEqual(t, "pending", isPending(), true)
	rig.Check(t, w.Postgres.Release(ctx, route.Machine, connection))
	rig.WantEqual(t, "pending after the release", isPending(), false)

	rig.Must(w.Postgres.Claim(ctx, route, rival, uuid.New()))(t)
	rig.WantEqual(t, "who must confirm", w.revise(route), "rival")
	w.exec(`DELETE FROM machines`)
	rig.WantEqual(t, "pending after a removal", isPending(), true)
	w.exec(`UPDATE incarnations SET expires_at = now() WHERE id = $1`, rival)
	rig.WantEqual(t, "pending after the lease", isPending(), false)
}
