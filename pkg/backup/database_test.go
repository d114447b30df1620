package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/qualification/rig"
)

// released fills a database as a server of that schema left it, with a lease and a claim.
func released(t *testing.T, pool *pgxpool.Pool, schema int64) (secret string) {
	rig.Check(t, migrations.ApplyUpTo(t.Context(), pool, schema))
	run(t, pool, string(rig.Must(os.ReadFile(fmt.Sprintf("../../migrations/testdata/schema%d.sql", schema)))(t)))
	return fmt.Sprintf("the-secret-of-the-schema-%d-fixture", schema)
}

func run(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	rig.Must(pool.Exec(t.Context(), sql))(t)
}

func value(t *testing.T, pool *pgxpool.Pool, sql string) (text string) {
	t.Helper()
	rig.Check(t, pool.QueryRow(t.Context(), `SELECT (`+sql+`)::text`).Scan(&text))
	return text
}

func dump(t *testing.T, pool *pgxpool.Pool, secret string) *Backup {
	t.Helper()
	var file bytes.Buffer
	rig.Must(Dump(t.Context(), pool, &file, secret, Directory{}))(t)
	return rig.Must(Open(bytes.NewReader(file.Bytes()), secret))(t)
}

// everything is pg_dump's word on the schema, rows and sequences, less the times of migrations and its own random key.
func everything(t *testing.T, pool *pgxpool.Pool) string {
	text := rig.Must(exec.Command("pg_dump", "--exclude-table-data=goose_db_version", pool.Config().ConnString()).Output())(t)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(string(text), "")
}

// manyEntries fill several chunks of the file, and the buffers between.
const manyEntries = `
	INSERT INTO audit (actor, via, address, action, machine, subject, reason, detail)
	SELECT gen_random_uuid(), E'\\.', E'\n\\.\n\t\r', '\N', '日本語', gen_random_uuid(), '', '{"a": "\\\n"}' FROM generate_series(1, 5000)`

func TestRestoredDatabaseIsTheSame(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	for schema := int64(1); schema < migrations.Version; schema += rig.Either[int64](2, 1) {
		source, target := server.NewDatabase(), server.NewDatabase()
		secret := released(t, source, schema)
		if schema >= 3 {
			run(t, source, `SELECT setval('audit_id_seq', 1000);`+manyEntries+`; UPDATE limits SET per_key = 7`)
		}
		before := everything(t, source)
		from := dump(t, source, secret)
		rig.WantEqual(t, "the source is unchanged", everything(t, source) == before, true)
		rig.Check(t, from.Load(t.Context(), target))

		// A restore also ends the leases, upgrades, and says so in the audit.
		run(t, source, `DELETE FROM incarnations`)
		rig.Check(t, migrations.Apply(t.Context(), source))
		run(t, source, `SELECT nextval('audit_id_seq')`)
		rig.WantEqual(t, "the entry", value(t, target, `SELECT subject FROM audit WHERE action = 'backup.restore'`), from.Time.Format(time.RFC3339))
		run(t, target, `DELETE FROM audit WHERE action = 'backup.restore'`)
		if schema < 3 {
			// The upgrade made this row, at another time in each.
			run(t, source, `DELETE FROM keys`)
			run(t, target, `DELETE FROM keys`)
		}
		got, want := strings.Split(everything(t, target), "\n"), strings.Split(everything(t, source), "\n")
		for i := range min(len(got), len(want)) {
			rig.WantEqual(t, fmt.Sprint("a line of schema ", schema), got[i], want[i])
		}
		rig.WantEqual(t, "lines", len(got), len(want))
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// failsAt is a disk that breaks.
type failsAt struct {
	io.ReaderAt
	offset int64
}

func (f failsAt) ReadAt(p []byte, offset int64) (int, error) {
	if offset > f.offset {
		return 0, errors.New("input/output error")
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestBackupIsOneSnapshotAndRestoreAllOrNothing(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), rig.NewPostgres(t)
	source, target := server.Pool(), server.NewDatabase()
	_, err := Dump(ctx, source, io.Discard, secret, Directory{})
	rig.WantEqual(t, "for an empty database", err, errNoDeployment)
	released(t, source, 3)
	_, err = Dump(ctx, source, io.Discard, secret+"x", Directory{})
	rig.WantEqual(t, "with another secret", err, catalog.ErrWrongSecret)
	run(t, source, `SELECT setval('audit_id_seq', 1000);`+manyEntries+`; CREATE TABLE theirs AS SELECT 'source' AS name`)
	run(t, target, `CREATE TABLE theirs AS SELECT 'target' AS name`)

	// The reader stalls for longer than a node's connection may idle, while a node works and a migration is tried.
	config := source.Config()
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "200"
	impatient := rig.Must(pgxpool.NewWithConfig(ctx, config))(t)
	defer impatient.Close()
	var file bytes.Buffer
	rig.Must(Dump(ctx, impatient, writerFunc(func(p []byte) (int, error) {
		if file.Len() == 0 {
			run(t, source, `SET LOCAL lock_timeout = '10s'; SELECT FROM deployment FOR UPDATE; SELECT renew_lease(id, '1 h') FROM incarnations; DELETE FROM machines`)
			_, err := source.Exec(ctx, `SET LOCAL lock_timeout = '300ms'; INSERT INTO goose_db_version (version_id, is_applied) VALUES (4, true)`)
			wantError(t, err, "lock timeout")
		}
		return file.Write(p)
	}), secret, Directory{}))(t)
	from := rig.Must(Open(bytes.NewReader(file.Bytes()), secret))(t)

	broken := *from
	broken.file = failsAt{from.file, int64(file.Len() / 2)}
	wantError(t, broken.Load(ctx, target), "input/output error")
	rig.WantEqual(t, "Machines after an interruption", value(t, target, `SELECT count(*) FROM machines`), "0")
	older := *from
	older.Schema = 2
	wantError(t, older.RequireRoom(ctx, target), "past the backup's 2")
	rig.Check(t, from.RequireRoom(ctx, target))
	rig.Check(t, from.Load(ctx, target))
	rig.WantEqual(t, "Machines", value(t, target, `SELECT count(*) FROM machines`), "2")
	rig.WantEqual(t, "another program's table", value(t, target, `SELECT name FROM theirs`), "target")
	rig.WantEqual(t, "a second restore", from.Load(ctx, target), errOccupied)

	run(t, target, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, true)`)
	_, err = Dump(ctx, target, io.Discard, secret, Directory{})
	wantError(t, err, "newer OwlMux")
}
