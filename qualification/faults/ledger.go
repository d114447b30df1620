package faults

import (
	"bytes"
	"context"
	_ "embed"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

//go:embed ledger.sql
var historyTriggers string

// ledger is the database, reached past every link.
type ledger struct {
	*rig.Postgres
	t    testing.TB
	pool *pgxpool.Pool
	// restarting is held by a fault that has the database down.
	restarting sync.Mutex
	trap       atomic.Pointer[trap]
}

func newLedger(t testing.TB) *ledger {
	l := &ledger{t: t, Postgres: rig.NewPostgres(t)}
	l.pool = rig.Must(pgxpool.New(context.Background(), l.URL))(t)
	t.Cleanup(l.pool.Close)
	return l
}

// startRecording needs the schema, which the first node creates.
func (l *ledger) startRecording() { rig.Must(l.pool.Exec(l.t.Context(), historyTriggers))(l.t) }

// ask returns a query's rows, and waits out a restart to get them.
func ask[T any](l *ledger, scan pgx.RowToFunc[T], query string, args ...any) (result []T) {
	var err error
	defer func() {
		if err != nil {
			l.t.Log(err)
		}
	}()
	rig.Eventually(l.t, "PostgreSQL answers", func() bool {
		rows, _ := l.pool.Query(context.Background(), query, args...)
		result, err = pgx.CollectRows(rows, scan)
		return err == nil
	})
	return result
}

// process is the id of the latest process of that name.
func (l *ledger) process(node string) string {
	return ask(l, pgx.RowTo[string], `SELECT id::text FROM nodes WHERE name = $1 ORDER BY started_at DESC LIMIT 1`, node)[0]
}

// owners lists the process that holds each live claim.
func (l *ledger) owners() []string {
	return ask(l, pgx.RowTo[string], `
		SELECT node_id::text FROM routes JOIN incarnations i ON i.id = owner WHERE expires_at > clock_timestamp()`)
}

// activity describes every connection that is inside a transaction.
func (l *ledger) activity() []string {
	return ask(l, pgx.RowTo[string], `
		SELECT concat_ws(' | ', application_name, state, now() - xact_start, wait_event, left(query, 80))
		FROM pg_stat_activity WHERE xact_start IS NOT NULL AND pid <> pg_backend_pid() ORDER BY xact_start`)
}

func (l *ledger) record(h *history.History) {
	h.Routes = ask(l, pgx.RowToStructByPos[history.Route], `SELECT at, machine, epoch, owner, connection FROM seen.routes ORDER BY n`)
	h.Leases = ask(l, pgx.RowToStructByPos[history.Lease], `SELECT asked, at, incarnation, node, expires FROM seen.leases ORDER BY n`)
}

// trap breaks the connection of the next claim or release.
type trap struct {
	change string
	// afterCommit loses the reply to the COMMIT, and otherwise the COMMIT itself is lost.
	afterCommit bool
	spring      func(*flow)
	sprung      chan struct{}
}

// watch springs traps on a node's connection to the database.
func (l *ledger) watch(f *flow) watcher {
	var inside *trap
	return func(c chunk) {
		if c.direction != reply {
			return
		}
		if t := l.trap.Load(); t != nil && bytes.Contains(c.data, []byte("seen: "+t.change)) {
			inside = t
		}
		// PostgreSQL says that it is ready, and in no transaction, only once it has committed.
		committed := bytes.HasSuffix(c.data, []byte("Z\x00\x00\x00\x05I"))
		if inside != nil && committed == inside.afterCommit && l.trap.CompareAndSwap(inside, nil) {
			inside.spring(f)
			close(inside.sprung)
		}
		if committed {
			inside = nil
		}
	}
}
