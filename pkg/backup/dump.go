package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/version"
)

// copySettings make the text of a value the same on every server, and let a copy take as long as it must.
// Not every version of PostgreSQL has them all.
const copySettings = `
	SELECT set_config(name, value, true) FROM pg_settings JOIN (VALUES
		('client_encoding', 'UTF8'), ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('bytea_output', 'hex'), ('extra_float_digits', '3'),
		('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0')
	) AS wanted (name, value) USING (name)`

var errNoDeployment = errors.New("the database holds no Deployment; give --data or --database-url, as for serve")

// Dump writes one snapshot of the database to out, with dir. It only reads, and locks no row.
func Dump(ctx context.Context, pool *pgxpool.Pool, out io.Writer, secret string, dir Directory) (Contents, error) {
	contents := Contents{Manifest{Time: time.Now().UTC().Truncate(time.Second), Version: version.String(), Directory: dir}, map[string]int64{}}
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err := pgx.BeginTxFunc(ctx, pool, snapshot, func(tx pgx.Tx) error {
		if err := contents.describe(ctx, tx); err != nil {
			return err
		}
		// A backup under another secret could be opened by nobody, or not be served.
		if err := requireSecret(ctx, tx, secret); err != nil {
			return err
		}
		return write(out, secret, contents.Manifest, func(table Table, rows io.Writer) error {
			copied, err := tx.Conn().PgConn().CopyTo(ctx, rows, `COPY `+table.sql()+` TO STDOUT`)
			contents.Rows[table.Name] = copied.RowsAffected()
			return err
		})
	})
	return contents, err
}

func (m *Manifest) describe(ctx context.Context, tx pgx.Tx) (err error) {
	// A migration that rewrites a table would hide its rows from an earlier snapshot. Each one
	// writes to this table, so the lock, which takes no snapshot, keeps it before or after ours.
	if _, err = tx.Exec(ctx, `LOCK goose_db_version IN SHARE MODE`); migrations.IsMissing(err) {
		return errNoDeployment
	}
	if err == nil {
		_, err = tx.Exec(ctx, copySettings)
	}
	if err == nil {
		m.Schema, err = migrations.Stored(ctx, tx)
	}
	if err == nil {
		err = migrations.RequireKnown(m.Schema)
	}
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `
		SELECT name, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(name) AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
		FROM unnest($1::text[]) WITH ORDINALITY AS listed (name, place) ORDER BY place`, migrations.Tables(m.Schema))
	if m.Tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Table]); err != nil {
		return err
	}

	var name string
	var last int64
	m.Sequences = map[string]int64{}
	rows, _ = tx.Query(ctx, `
		SELECT sequencename, last_value FROM pg_sequences
		JOIN pg_depend ON classid = 'pg_class'::regclass AND refclassid = classid AND objid::regclass::text = sequencename
		WHERE refobjid = ANY ($1::text[]::regclass[]) AND schemaname = current_schema AND last_value IS NOT NULL`, migrations.Tables(m.Schema))
	_, err = pgx.ForEachRow(rows, []any{&name, &last}, func() error {
		m.Sequences[name] = last
		return nil
	})
	return err
}

func requireSecret(ctx context.Context, tx pgx.Tx, secret string) error {
	keys, err := keyring.New(secret)
	if err != nil {
		return err
	}
	var fits bool
	switch err := tx.QueryRow(ctx, `SELECT secret_check = $1 FROM deployment`, keys.Check()).Scan(&fits); {
	case migrations.IsMissing(err), errors.Is(err, pgx.ErrNoRows):
		return errNoDeployment
	case err == nil && !fits:
		return catalog.ErrWrongSecret
	default:
		return err
	}
}

func (t Table) sql() string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = quote(column)
	}
	return fmt.Sprintf("%s (%s)", quote(t.Name), strings.Join(columns, ", "))
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }
