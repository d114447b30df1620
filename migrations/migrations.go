// Package migrations owns the database schema. It does not know what the tables are used for.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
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

// DB is a pool or a transaction.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Stored is a database's schema version, which is 0 before the first migration.
func Stored(ctx context.Context, db DB) (schema int64, err error) {
	if err = db.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&schema); IsMissing(err) {
		return 0, nil
	}
	return schema, err
}

// RequireKnown refuses the schema of a newer build.
func RequireKnown(schema int64) error {
	if schema > Version {
		return fmt.Errorf("the database has schema version %d and this build knows only %d; "+
			"run the newer OwlMux that wrote it, or restore a backup from before the upgrade. Nothing was changed", schema, Version)
	}
	return nil
}

// Apply brings the schema up to date. Nodes that start together take turns.
func Apply(ctx context.Context, pool *pgxpool.Pool) error { return ApplyUpTo(ctx, pool, Version) }

// ApplyUpTo is [Apply] that stops at an earlier version.
func ApplyUpTo(ctx context.Context, pool *pgxpool.Pool, schema int64) error {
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

	_, err = provider.UpTo(ctx, schema)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == objectInUse {
		return fmt.Errorf("cannot upgrade the database: %s; stop every node of the old build first, and wait out any that crashed. Nothing was changed", refusal.Message)
	}
	if err != nil {
		return fmt.Errorf("cannot migrate the database: %w; its user needs the right to create tables and functions", err)
	}
	stored, err := Stored(ctx, pool)
	if err != nil {
		return err
	}
	return RequireKnown(stored)
}
