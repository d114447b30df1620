package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
)

var errOccupied = errors.New("that database holds a Deployment already, which a restore never replaces; create an empty one, and name it in --database-url")

// Backup is a file that was read to its end and found whole.
type Backup struct {
	Contents
	file   io.ReaderAt
	secret string
}

// Open reads all of file, so that damage is found before anything is changed.
func Open(file io.ReaderAt, secret string) (_ *Backup, err error) {
	b := &Backup{Contents: Contents{Rows: map[string]int64{}}, file: file, secret: secret}
	b.Manifest, err = b.read(func(table Table, rows io.Reader) error {
		var count lineCounter
		_, err := io.Copy(&count, rows)
		b.Rows[table.Name] = int64(count)
		return err
	})
	return b, err
}

func (b *Backup) read(take func(Table, io.Reader) error) (Manifest, error) {
	return read(io.NewSectionReader(b.file, 0, math.MaxInt64), b.secret, take)
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// RequireRoom fails unless the database is empty, or as an interrupted [Backup.Load] left it.
func (b *Backup) RequireRoom(ctx context.Context, db migrations.DB) error {
	schema, err := migrations.Stored(ctx, db)
	if err != nil || schema == 0 {
		return err
	}
	var occupied bool
	switch err := db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM deployment)`).Scan(&occupied); {
	case err != nil:
		return err
	case occupied:
		return errOccupied
	case schema > b.Schema:
		return fmt.Errorf("that database has schema version %d, which is past the backup's %d; create an empty one, and name it in --database-url", schema, b.Schema)
	}
	return nil
}

// Load gives a database that has room the backup's schema, then all its rows or none, and then this build's schema.
func (b *Backup) Load(ctx context.Context, pool *pgxpool.Pool) error {
	if err := migrations.ApplyUpTo(ctx, pool, b.Schema); err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return b.fill(ctx, tx) }); err != nil {
		return err
	}
	if err := b.finish(ctx, pool); err != nil {
		return fmt.Errorf("after every row was loaded: %w", err)
	}
	return nil
}

func (b *Backup) finish(ctx context.Context, pool *pgxpool.Pool) error {
	if err := migrations.Apply(ctx, pool); err != nil {
		return err
	}
	return audit.Change(ctx, pool, audit.System, func(pgx.Tx) (audit.Entry, error) {
		return audit.Entry{Action: "backup.restore", Subject: b.Time.Format(time.RFC3339)}, nil
	})
}

func (b *Backup) fill(ctx context.Context, tx pgx.Tx) error {
	names := migrations.Tables(b.Schema)
	tables := strings.Join(names, ", ")
	// A node that starts now either comes first, and is seen, or finds the whole backup.
	if _, err := tx.Exec(ctx, copySettings+`; LOCK deployment`); err != nil {
		return err
	}
	if err := b.RequireRoom(ctx, tx); err != nil {
		return err
	}
	// Building an index afterwards is quicker than keeping it up.
	var drop, create string
	err := tx.QueryRow(ctx, `
		SELECT string_agg('DROP INDEX ' || indexrelid::regclass, '; '), string_agg(pg_get_indexdef(indexrelid), '; ') FROM pg_index
		WHERE indrelid = ANY ($1::text[]::regclass[]) AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)`, names).Scan(&drop, &create)
	if err != nil {
		return err
	}
	// Migrations leave rows of their own, which the backup has too.
	if _, err := tx.Exec(ctx, `TRUNCATE `+tables+`; `+drop); err != nil {
		return err
	}
	_, err = b.read(func(table Table, rows io.Reader) error {
		_, err := tx.Conn().PgConn().CopyFrom(ctx, rows, `COPY `+table.sql()+` FROM STDIN (FREEZE)`)
		return err
	})
	if err != nil {
		return err
	}
	for name, last := range b.Sequences {
		if _, err := tx.Exec(ctx, `SELECT setval($1::text::regclass, $2)`, name, last); err != nil {
			return err
		}
	}
	// No node has served this database. One that outlived the original must not renew here, and keep claims whose epochs are rewound.
	if err := ownership.ForgetAll(ctx, tx); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, create+`; ANALYZE `+tables)
	return err
}
