package ownership

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Postgres is the [Ledger]. Its rules are the SQL functions in package migrations.
type Postgres struct {
	pool *pgxpool.Pool
	// leases has one connection, so that no other work can delay a renewal.
	leases *pgxpool.Pool
}

// NewPostgres uses pool for claims, and a connection like pool's for the lease.
func NewPostgres(ctx context.Context, pool *pgxpool.Pool) (*Postgres, error) {
	config := pool.Config()
	config.MinConns, config.MaxConns = 0, 1
	// A failed renewal is retried anyway; a ping first would double its round trips.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	leases, err := pgxpool.NewWithConfig(ctx, config)
	return &Postgres{pool, leases}, err
}

// Close closes the lease's connection.
func (p *Postgres) Close() { p.leases.Close() }

// Grant implements [Ledger]. It also clears away leases that are long over.
func (p *Postgres) Grant(ctx context.Context, incarnation uuid.UUID, node string, ttl time.Duration) error {
	_, err := p.leases.Exec(ctx, `
		WITH swept AS (DELETE FROM incarnations WHERE expires_at < clock_timestamp() - interval '1 day')
		INSERT INTO incarnations (id, node, expires_at) VALUES ($1, $2, clock_timestamp() + $3)`,
		incarnation, node, ttl)
	return err
}

// Renew implements [Ledger].
func (p *Postgres) Renew(ctx context.Context, incarnation uuid.UUID, ttl time.Duration) error {
	var renewed bool
	if err := p.leases.QueryRow(ctx, `SELECT renew_lease($1, $2)`, incarnation, ttl).Scan(&renewed); err != nil {
		return err
	}
	if !renewed {
		return ErrExpired
	}
	return nil
}

// Surrender implements [Ledger].
func (p *Postgres) Surrender(ctx context.Context, incarnation uuid.UUID) error {
	_, err := p.leases.Exec(ctx, `DELETE FROM incarnations WHERE id = $1`, incarnation)
	return err
}

// ForgetAll ends every lease at once. It is safe only with proof that no other
// node runs, such as the lock on a private database's directory.
func (p *Postgres) ForgetAll(ctx context.Context) error {
	_, err := p.pool.Exec(ctx, `DELETE FROM incarnations`)
	return err
}

// Claim implements [Ledger]. COMMIT is sent only once the row is locked, so a
// later Claim or Release waits for the outcome and cannot be overtaken by it.
func (p *Postgres) Claim(ctx context.Context, route Route, incarnation, connection uuid.UUID) (epoch int64, err error) {
	var outcome string
	var wait time.Duration
	err = pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT * FROM claim_route($1, $2, $3, $4)`,
			route.Machine, route.Revision, incarnation, connection).Scan(&outcome, &epoch, &wait)
	})
	if err != nil {
		return 0, err
	}
	switch outcome {
	case "claimed":
		return epoch, nil
	case "stale":
		return 0, ErrStale
	case "expired":
		return 0, ErrExpired
	case "held":
		return 0, &HeldError{wait}
	}
	return 0, fmt.Errorf("unknown claim outcome %q", outcome)
}

// Release implements [Ledger].
func (p *Postgres) Release(ctx context.Context, machine, connection uuid.UUID) error {
	_, err := p.pool.Exec(ctx, `SELECT release_route($1, $2)`, machine, connection)
	return err
}

// Revise raises a Machine's revision within tx, so that no relay authenticated
// before it can claim. The caller must have closed its own claim's socket. If
// another incarnation owns the Machine, the result is a [*HeldError].
func Revise(ctx context.Context, tx pgx.Tx, machine, caller uuid.UUID) error {
	var owner *uuid.UUID
	err := tx.QueryRow(ctx, `UPDATE routes SET revision = revision + 1 WHERE machine_id = $1 RETURNING owner`, machine).Scan(&owner)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrStale
	}
	if err != nil || owner == nil || *owner == caller {
		return err
	}
	var left *time.Duration
	if err := tx.QueryRow(ctx, `SELECT lease_left($1)`, owner).Scan(&left); err != nil || left == nil {
		return err
	}
	return &HeldError{*left}
}

// Node is the latest incarnation of a node, or any that still holds a lease.
type Node struct {
	Name string `json:"name"`
	// State is "serving", or "expired" for a node that vanished within the last day.
	State    string `json:"state"`
	Machines int    `json:"machines"`
}

// Nodes lists the nodes by name.
func (p *Postgres) Nodes(ctx context.Context) ([]Node, error) {
	rows, _ := p.pool.Query(ctx, `
		SELECT i.node, CASE WHEN i.expires_at > now() THEN 'serving' ELSE 'expired' END,
		       count(r.machine_id) FILTER (WHERE i.expires_at > now())
		FROM incarnations i LEFT JOIN routes r ON r.owner = i.id
		WHERE i.expires_at > now()
		   OR NOT EXISTS (SELECT FROM incarnations later WHERE later.node = i.node AND later.started_at > i.started_at)
		GROUP BY i.id ORDER BY i.node, i.started_at`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Node])
}
