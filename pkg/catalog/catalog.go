// Package catalog owns what a Deployment stores about itself, its Machines, their
// SSH credentials and the requests that it has seen. It knows of a connection only
// what the database says, and nothing of HTTP or tmux.
package catalog

import (
	"bytes"
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/keyring"
)

// ErrWrongSecret says that the database was set up with another secret.
var ErrWrongSecret = errors.New("the secret is not the one that this database was created with, or last rotated to")

// Catalog is one Deployment's records.
type Catalog struct {
	// Deployment is the id that relays are bound to.
	Deployment uuid.UUID

	pool *pgxpool.Pool
	keys *keyring.Keyring
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// CheckSecret is for before a migration, so it takes a database of any schema, or none.
func CheckSecret(ctx context.Context, pool *pgxpool.Pool, keys *keyring.Keyring) error {
	var differs bool
	// The lock waits for the outcome of a rotation that is under way.
	err := pool.QueryRow(ctx, `SELECT secret_check <> $1 FROM deployment FOR SHARE`, keys.Check()).Scan(&differs)
	switch {
	case differs:
		return ErrWrongSecret
	case migrations.IsMissing(err), errors.Is(err, pgx.ErrNoRows):
		return nil
	}
	return err
}

// Open checks the secret, and on a new database creates the Deployment and its default credential.
func Open(ctx context.Context, pool *pgxpool.Pool, keys *keyring.Keyring) (*Catalog, error) {
	c := &Catalog{pool: pool, keys: keys}
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		created, err := tx.Exec(ctx, `INSERT INTO deployment (id, secret_check) VALUES ($1, $2) ON CONFLICT DO NOTHING`, uuid.New(), keys.Check())
		if err != nil {
			return err
		}
		var check []byte
		if err := tx.QueryRow(ctx, `SELECT id, secret_check FROM deployment`).Scan(&c.Deployment, &check); err != nil {
			return err
		}
		if !bytes.Equal(check, keys.Check()) {
			return ErrWrongSecret
		}
		if created.RowsAffected() == 0 {
			return nil
		}
		_, err = c.generate(ctx, tx, new(firstCredential), "", true)
		return err
	})
	return c, err
}
