// Package migrations owns the database schema. It does not know what the tables are used for.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Version is the schema that this build knows.
const Version = 4

const (
	// objectInUse is the code with which the schema refuses to change under a node.
	objectInUse    = "55006"
	undefinedTable = "42P01"
)

//go:embed *.sql
var files embed.FS

// IsMissing reports whether a query failed on a table that a migration has yet to create.
func IsMissing(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == undefinedTable
}

// Apply brings the schema up to date. Nodes that start together take turns.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	const pollSeconds, polls = 1, 300
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(pollSeconds, polls))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer func() { _ = provider.Close() }()

	_, err = provider.Up(ctx)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == objectInUse {
		return fmt.Errorf("cannot upgrade the database: %s; stop every node of the old build first, and wait out any that crashed. Nothing was changed", refusal.Message)
	}
	if err != nil {
		return fmt.Errorf("cannot migrate the database: %w; its user needs the right to create tables and functions", err)
	}
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	if stored > Version {
		return fmt.Errorf("the database has schema version %d and this build knows only %d; run the newer OwlMux that wrote it", stored, Version)
	}
	return nil
}
