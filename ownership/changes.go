package ownership

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// GiveOrders is [Postgres.Order] within tx.
func GiveOrders(ctx context.Context, tx pgx.Tx, node uuid.UUID, orders Orders) error {
	_, err := tx.Exec(ctx, giveOrders, node, orders)
	return err
}

// Expect notes that a Machine's relay is about to connect, until its next claim.
func Expect(ctx context.Context, tx pgx.Tx, machine uuid.UUID) error {
	_, err := tx.Exec(ctx, `UPDATE routes SET vacated_at = clock_timestamp() WHERE machine_id = $1`, machine)
	return err
}

// RequireStopped fails while any node has a lease, and lets none get one until tx ends.
func RequireStopped(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT FROM deployment FOR UPDATE`); err != nil {
		return err
	}
	var names *string
	var left time.Duration
	err := tx.QueryRow(ctx, `
		SELECT string_agg(DISTINCT n.name, ', '), coalesce(max(lease), '0')
		FROM incarnations i JOIN nodes n ON n.id = i.node_id, lease_left(i.id) lease WHERE lease IS NOT NULL`).Scan(&names, &left)
	if err == nil && names != nil {
		err = fmt.Errorf("these nodes still hold a lease: %s. Stop every node; the lease of one that crashed ends within %s",
			*names, left.Truncate(time.Second)+time.Second)
	}
	return err
}

// Revise raises a Machine's revision within tx, so that no relay authenticated
// before it can claim. A claim that stands is kept, and marked as withdrawn until
// its owner, whose name is returned, releases it. An unknown Machine gives [ErrStale].
func Revise(ctx context.Context, tx pgx.Tx, machine uuid.UUID) (owner string, err error) {
	var incarnation *uuid.UUID
	err = tx.QueryRow(ctx, `
		WITH revised AS (UPDATE routes SET revision = revision + 1 WHERE machine_id = $1 RETURNING *),
		marked AS (INSERT INTO withdrawals SELECT connection, machine_id, owner FROM revised WHERE owner IS NOT NULL ON CONFLICT DO NOTHING)
		SELECT owner FROM revised`, machine).Scan(&incarnation)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", ErrStale
	}
	if err != nil || incarnation == nil {
		return "", err
	}
	// A new statement sees an owner that joined while the first waited for the lock.
	err = tx.QueryRow(ctx, `SELECT coalesce(max(n.name), '') FROM incarnations i JOIN nodes n ON n.id = i.node_id WHERE i.id = $1`, incarnation).Scan(&owner)
	return owner, err
}
