package attachments_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// world is a real database, in which the test grants and ends leases itself.
type world struct {
	t    *testing.T
	db   *rig.Postgres
	pool *pgxpool.Pool
}

func newWorld(t *testing.T) *world {
	db := rig.NewPostgres(t)
	w := &world{t, db, db.Pool()}
	rig.Check(t, migrations.Apply(t.Context(), w.pool))
	return w
}

func (w *world) exec(sql string, args ...any) {
	if _, err := w.pool.Exec(w.t.Context(), sql, args...); err != nil {
		w.t.Error(err)
	}
}

// node has a book, which reaches the database through a proxy that can fault.
type node struct {
	*attachments.Book
	id uuid.UUID
	// die stops the book without a last word.
	die func()
}

func (w *world) newNode(lease time.Duration) node {
	connect := func() *pgxpool.Pool {
		pool := rig.Must(pgxpool.New(w.t.Context(), w.db.URL))(w.t)
		w.t.Cleanup(pool.Close)
		return pool
	}
	n := node{id: uuid.New()}
	n.Book = attachments.NewBook(connect(), connect(), n.id, ownership.Timing{TTL: lease, Margin: lease / 5})
	w.exec(`INSERT INTO nodes (id, name, peer_address, settings) VALUES ($1, 'n', '', '{}')`, n.id)
	ctx, cancel := context.WithCancel(w.t.Context())
	var keeping sync.WaitGroup
	keeping.Go(func() { n.Keep(ctx) })
	n.die = func() { cancel(); keeping.Wait() }
	w.t.Cleanup(n.die)
	return n
}

// newOpening makes a key, and a Machine that a new incarnation of the node owns.
func (w *world) newOpening(n node) attachments.Opening {
	o := attachments.Opening{Kind: attachments.Tab, Machine: uuid.New(), Incarnation: uuid.New(), Epoch: 1}
	o.By = audit.Actor{Name: "ann", Standing: audit.Standing{Key: uuid.New(), Revision: 1}}
	w.exec(`
		WITH k AS (INSERT INTO keys (id, name, hash, role, idle_timeout, max_duration) VALUES ($1, $1::uuid::text, uuid_send($1), 'viewer', 3600, 86400)),
		m AS (INSERT INTO machines (id, name, account, tmux_socket, tmux_path, state) VALUES ($2, $2::uuid::text, '', '', '', 'pending')),
		i AS (INSERT INTO incarnations (id, node_id, expires_at) VALUES ($3, $4, now() + interval '1 hour'))
		INSERT INTO routes (machine_id, epoch, owner, connection) VALUES ($2, 1, $3, $3)`, o.By.Key, o.Machine, o.Incarnation, n.id)
	return o
}

func (w *world) revoke(o attachments.Opening) {
	if err := pgx.BeginFunc(w.t.Context(), w.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(w.t.Context(), `DELETE FROM keys WHERE id = $1`, o.By.Key)
		if err == nil {
			_, err = attachments.RevokeKey(w.t.Context(), tx, o.By.Key, attachments.KeyRevoked)
		}
		return err
	}); err != nil {
		w.t.Error(err)
	}
}

func (w *world) makeIdle(r *attachments.Record) {
	w.exec(`UPDATE attachments SET active_at = now() - interval '2 hours' WHERE id = $1`, r.ID)
}

func (w *world) expire(o attachments.Opening) {
	w.exec(`UPDATE incarnations SET expires_at = now() WHERE id = $1`, o.Incarnation)
}

type entry struct {
	Why     string
	In, Out int64
}

// entries returns the audit's entries for each attachment.
func (w *world) entries() map[uuid.UUID][]entry {
	all := map[uuid.UUID][]entry{}
	var id uuid.UUID
	var e entry
	rows, _ := w.pool.Query(w.t.Context(), `
		SELECT subject::uuid, reason || '/' || (detail ->> 'detail'), (detail -> 'bytes_in')::bigint, (detail -> 'bytes_out')::bigint FROM audit`)
	rig.Must(pgx.ForEachRow(rows, []any{&id, &e.Why, &e.In, &e.Out}, func() error { all[id] = append(all[id], e); return nil }))(w.t)
	return all
}

func (w *world) count(from string) (count int) {
	rig.Check(w.t, w.pool.QueryRow(w.t.Context(), `SELECT count(*) FROM `+from).Scan(&count))
	return count
}

func TestTheListOfEndingsIsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	rows, _ := w.pool.Query(t.Context(), `SELECT reason, detail FROM endings`)
	list := func(endings []attachments.Ending) string {
		var names []string
		for _, e := range endings {
			names = append(names, e.Reason+"/"+e.Detail)
		}
		return strings.Join(slices.Sorted(slices.Values(names)), "\n")
	}
	rig.WantEqual(t, "the database's list", list(rig.Must(pgx.CollectRows(rows, pgx.RowToStructByPos[attachments.Ending]))(t)), list(attachments.Endings()))

	n := w.newNode(time.Hour)
	r := rig.Must(n.Open(t.Context(), w.newOpening(n)))(t)
	for _, unlisted := range [][2]string{{"bored", "client"}, {"closed", "idle"}, {"", ""}} {
		_, err := w.pool.Exec(t.Context(), `SELECT end_attachment($1, $2, $3, 0, 0, '0')`, r.ID, unlisted[0], unlisted[1])
		rig.WantEqual(t, fmt.Sprint(unlisted, " is refused, and ends nothing"), err != nil && w.count("attachments") == 1, true)
	}
}

func TestTheSweepRanksSecurityBeforeLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dead, sweeper := w.newNode(time.Hour), w.newNode(time.Hour)
	dead.die()
	// Each case has its own cause and all those after it, which came about earlier.
	causes := []struct{ why, sql string }{
		{"revoked/key_disabled", `INSERT INTO revocations VALUES ($1, 'key_disabled')`},
		{"revoked/key_expired", `UPDATE keys SET expires_at = now() - interval '1 s' WHERE id = (SELECT key_id FROM attachments WHERE id = $1)`},
		{"limit/max_duration", `UPDATE attachments SET started_at = now() - interval '25 hours' WHERE id = $1`},
		{"limit/idle", `UPDATE attachments SET active_at = now() - interval '9 hours' WHERE id = $1`},
		{"node_died/lease_expired", `SELECT $1::uuid`},
	}
	for i, cause := range causes {
		o := w.newOpening(dead)
		r := rig.Must(dead.Open(t.Context(), o))(t)
		for _, also := range causes[i:] {
			w.exec(also.sql, r.ID)
		}
		rig.Check(t, sweeper.Sweep(t.Context()))
		rig.WantEqual(t, "swept while its node has a lease", len(w.entries()[r.ID]), 0)
		w.expire(o)
		rig.Check(t, sweeper.Sweep(t.Context()))
		rig.WantEqual(t, "reason", w.entries()[r.ID][0].Why, cause.why)
	}
}

// The decision was made a moment before the opening, and whatever changed in between refuses it.
func TestAnOpeningIsCheckedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := w.newNode(time.Hour)
	for name, change := range map[string]string{
		"the key was revoked":      `DELETE FROM keys WHERE id = @key`,
		"the key was changed":      `UPDATE keys SET revision = 2 WHERE id = @key`,
		"the key expired":          `UPDATE keys SET expires_at = now() WHERE id = @key`,
		"the device was ended":     `WITH locked AS (UPDATE keys SET name = name WHERE id = @key) DELETE FROM tickets WHERE id = @key`,
		"the Machine changed node": `UPDATE routes SET epoch = 2 WHERE machine_id = @machine`,
		"the claim was withdrawn": `WITH r AS (UPDATE routes SET revision = 2 WHERE machine_id = @machine RETURNING *)
			INSERT INTO withdrawals SELECT connection, machine_id, owner FROM r`,
	} {
		o := w.newOpening(n)
		o.By.Ticket = &o.By.Key
		w.exec(`INSERT INTO tickets (id, kind, key_id, hash, name, expires_at) VALUES ($1, 'device', $1, uuid_send($1), '', 'infinity')`, o.By.Key)
		tx := rig.Must(w.pool.Begin(t.Context()))(t)
		rig.Must(tx.Exec(t.Context(), change, pgx.NamedArgs{"key": o.By.Key, "machine": o.Machine}))(t)
		refusal := make(chan error, 1)
		go func() {
			_, err := n.Open(t.Context(), o)
			refusal <- err
		}()
		rig.Eventually(t, "the opening waits for the change", func() bool { return len(refusal) > 0 || w.count(`pg_locks WHERE NOT granted`) > 0 })
		rig.Check(t, tx.Commit(t.Context()))
		rig.WantEqual(t, "refused once "+name, problem.Is(<-refusal, problem.TemporarilyUnavailable), true)
	}
	rig.WantEqual(t, "attachments", w.count("attachments"), 0)
}

func TestAnOpeningThatIsStoredAfterItWasGivenUpEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := w.newNode(time.Hour)
	o := w.newOpening(n)
	w.exec(`SELECT open_attachment($1, 'tab', $2, $3, 1, NULL, '', '', '', $4, 1, '')`, uuid.New(), o.Incarnation, o.By.Key, o.Machine)
	n.Ask()
	rig.Eventually(t, "it has its entry", func() bool { return w.count("audit") == 1 && w.count("attachments") == 0 })
}

// A private database forgets every incarnation when its server starts again, and a shared one after a day.
func TestAQuietAttachmentLastedAsLongAsItsForgottenNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dead := w.newNode(time.Hour)
	dead.die()
	rig.Must(dead.Open(t.Context(), w.newOpening(dead)))(t)
	w.exec(`UPDATE attachments SET started_at = now() - interval '50 minutes', counted_at = now() - interval '50 minutes';
		UPDATE incarnations SET expires_at = now() - interval '10 minutes'`)
	rig.Check(t, ownership.ForgetAll(t.Context(), w.pool))
	rig.Check(t, w.newNode(time.Hour).Sweep(t.Context()))
	rig.WantEqual(t, "entries that say 40 minutes", w.count(`audit WHERE (detail -> 'duration')::numeric = 2400`), 1)
}
