package ownership

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
)

// Postgres is the [Ledger]. Its rules are the SQL functions in package migrations.
type Postgres struct {
	pool *pgxpool.Pool
	// leases is apart, so that no other work can delay a renewal.
	leases *pgxpool.Pool
}

// NewPostgres uses pool for claims, and connections like pool's for the lease.
func NewPostgres(ctx context.Context, pool *pgxpool.Pool) (*Postgres, error) {
	config := pool.Config()
	// One is in use. The rest is room for renewals that overlap, and for silent ones being given up.
	config.MinConns, config.MaxConns, config.MaxConnIdleTime = 0, 16, time.Minute
	config.ConnConfig.RuntimeParams["application_name"] = "owlmux-lease"
	// A failed renewal is retried anyway; a ping first would double its round trips.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	leases, err := pgxpool.NewWithConfig(ctx, config)
	return &Postgres{pool, leases}, err
}

// Close closes the lease's connections.
func (p *Postgres) Close() { p.leases.Close() }

// refusal translates the outcomes that the SQL functions share.
func refusal(outcome string) error {
	switch outcome {
	case "stale":
		return ErrStale
	case "expired":
		return ErrExpired
	case "schema":
		return ErrSchema
	case "secret":
		return ErrSecret
	case string(Drain):
		return ErrDraining
	case string(Fence), string(Gone):
		return ErrDismissed
	}
	return fmt.Errorf("unknown outcome %q", outcome)
}

// onLease runs a query on the lease's connection. What broke one has usually broken its spares too.
func (p *Postgres) onLease(ctx context.Context, sql string, args []any, results ...any) error {
	err := p.leases.QueryRow(ctx, sql, args...).Scan(results...)
	if err != nil && ctx.Err() == nil {
		p.leases.Reset()
	}
	return err
}

// Grant implements [Ledger]. It also clears away leases that are long over.
func (p *Postgres) Grant(ctx context.Context, incarnation uuid.UUID, node Member, ttl time.Duration) error {
	var outcome string
	other := MismatchError{Ours: node.Settings}
	err := p.onLease(ctx, `SELECT outcome, coalesce(other_name, ''), other_settings, coalesce(wait, '0') FROM grant_lease($1, $2, $3, $4, $5, $6, $7, $8)`,
		[]any{incarnation, ttl, node.ID, node.Name, node.PeerAddress, node.Settings, node.Schema, node.SecretCheck}, &outcome, &other.Node, &other.Theirs, &other.Wait)
	switch {
	case err != nil, outcome == string(serve):
		return err
	case outcome == "differs":
		return &other
	}
	return refusal(outcome)
}

// Renew implements [Ledger].
func (p *Postgres) Renew(ctx context.Context, incarnation uuid.UUID, ttl time.Duration) (news News, err error) {
	var outcome Orders
	err = p.onLease(ctx, `SELECT * FROM renew_lease($1, $2)`, []any{incarnation, ttl}, &outcome, &news.Withdrawn)
	switch {
	case err != nil:
		return News{}, err
	case outcome == serve, outcome == Drain:
		news.Drain = outcome == Drain
		return news, nil
	}
	return News{}, refusal(string(outcome))
}

// Surrender implements [Ledger].
func (p *Postgres) Surrender(ctx context.Context, incarnation uuid.UUID) error {
	_, err := p.leases.Exec(ctx, `UPDATE incarnations SET expires_at = least(expires_at, clock_timestamp()) WHERE id = $1`, incarnation)
	return err
}

// ForgetAll ends every lease at once, in a database of any schema or none. It is
// safe only with proof that no node runs, such as the lock on a private database's directory.
func ForgetAll(ctx context.Context, db migrations.DB) error {
	if _, err := db.Exec(ctx, `DELETE FROM incarnations`); !migrations.IsMissing(err) {
		return err
	}
	return nil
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
	switch {
	case err != nil:
		return 0, err
	case outcome == "claimed":
		return epoch, nil
	case outcome == "held":
		return 0, &HeldError{wait}
	}
	return 0, refusal(outcome)
}

// Release implements [Ledger].
func (p *Postgres) Release(ctx context.Context, machine, connection uuid.UUID) error {
	_, err := p.pool.Exec(ctx, `SELECT release_route($1, $2)`, machine, connection)
	return err
}
