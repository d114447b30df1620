package ownership

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
)

// Orders are what a node was told, for as long as its process lives. Later ones in this list override earlier ones.
type Orders string

const (
	serve Orders = "serve"
	// Drain makes the ledger refuse the node's claims, and tell it to give up those it has.
	Drain Orders = "drain"
	// Fence makes the ledger refuse the node's renewals. It does not shorten its lease.
	Fence Orders = "fence"
	// Gone is what a node says of itself as it exits.
	Gone Orders = "gone"
)

const giveOrders = `SELECT give_orders($1, $2)`

// Order gives a node orders. Repeating it is harmless.
func (p *Postgres) Order(ctx context.Context, node uuid.UUID, orders Orders) error {
	_, err := p.pool.Exec(ctx, giveOrders, node, orders)
	return err
}

// Node is a [Member] as operators see it.
type Node struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	// State is "serving", "draining", "drained", "fenced" or "expired".
	State    string `json:"state"`
	Machines int    `json:"machines"`
	// Withdrawals counts the claims that it must end, and has not yet released.
	Withdrawals int       `json:"withdrawals"`
	PeerAddress string    `json:"peer_address"`
	Version     string    `json:"version"`
	StartedAt   time.Time `json:"started_at"`
}

// Nodes lists, by name, the nodes that hold a lease, and those that lost theirs
// within a day and have neither exited nor been restarted.
func (p *Postgres) Nodes(ctx context.Context) ([]Node, error) {
	rows, _ := p.pool.Query(ctx, `
		SELECT n.id, n.name,
		       CASE WHEN n.orders >= 'fence' THEN 'fenced'
		            WHEN n.orders = 'drain' THEN CASE WHEN held.machines > 0 THEN 'draining' ELSE 'drained' END
		            WHEN lease.live THEN 'serving' ELSE 'expired' END,
		       held.machines, held.withdrawals, n.peer_address, coalesce(n.settings ->> $1, ''), n.started_at
		FROM nodes n,
		LATERAL (SELECT max(expires_at) AS ends, max(expires_at) > now() AS live, array_agg(id) FILTER (WHERE expires_at > now()) AS ids
		         FROM incarnations WHERE node_id = n.id) lease,
		LATERAL (SELECT count(DISTINCT machine_id) AS machines, count(*) FILTER (WHERE withdrawn) AS withdrawals FROM (
		         SELECT machine_id, false AS withdrawn FROM routes WHERE owner = ANY (lease.ids)
		         UNION ALL SELECT machine_id, true FROM withdrawals WHERE incarnation = ANY (lease.ids)) claims) held
		WHERE lease.live OR lease.ends > now() - interval '1 day' AND n.orders <> 'gone'
		      AND NOT EXISTS (SELECT FROM nodes later WHERE later.name = n.name AND later.started_at > n.started_at)
		ORDER BY n.name, n.started_at`, BuildSetting)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Node])
}

// Holder is the incarnation that has a Machine's claim.
type Holder struct {
	Incarnation uuid.UUID
	PeerAddress string
	// Lease is what is left of it.
	Lease time.Duration
}

// Unconfirmed returns who has yet to release a withdrawn claim of the Machine, or nil.
func (p *Postgres) Unconfirmed(ctx context.Context, machine uuid.UUID) (*Holder, error) {
	rows, _ := p.pool.Query(ctx, `
		SELECT i.id, n.peer_address, i.expires_at - clock_timestamp()
		FROM withdrawals w JOIN incarnations i ON i.id = w.incarnation JOIN nodes n ON n.id = i.node_id
		WHERE CASE WHEN w.machine_id = $1 THEN lease_left(i.id) IS NOT NULL END`, machine)
	holders, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Holder])
	if len(holders) == 0 {
		return nil, err
	}
	return holders[0], nil
}

// Interrupted reports whether the Deployment may only be returning from an
// outage, with other settings than these: no node has a lease, and the last to
// serve never said that they were leaving. It works on any schema, or none.
func Interrupted(ctx context.Context, pool *pgxpool.Pool, settings Settings) (interrupted bool, err error) {
	err = pool.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM incarnations WHERE expires_at > now()) AND EXISTS (
			SELECT FROM nodes n JOIN incarnations i ON i.node_id = n.id WHERE n.orders = 'serve' AND n.settings <> $1
			AND NOT EXISTS (SELECT FROM nodes WHERE settings = $1 AND started_at > i.expires_at))`, settings).Scan(&interrupted)
	if migrations.IsMissing(err) {
		return false, nil
	}
	return interrupted, err
}

// Leases returns the incarnation of each node that holds a lease.
func (p *Postgres) Leases(ctx context.Context) (map[uuid.UUID]uuid.UUID, error) {
	rows, _ := p.pool.Query(ctx, `SELECT node_id, id FROM incarnations WHERE expires_at > now() ORDER BY expires_at`)
	var node, incarnation uuid.UUID
	leases := map[uuid.UUID]uuid.UUID{}
	_, err := pgx.ForEachRow(rows, []any{&node, &incarnation}, func() error {
		leases[node] = incarnation
		return nil
	})
	return leases, err
}
