package ownership_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

// timing renews twice a second. The node's clock moves only when a test moves it.
var timing = ownership.Timing{TTL: time.Hour, Margin: time.Hour - usable}

const usable = 1500 * time.Millisecond

// world is a real ledger whose answers a test can delay or lose.
type world struct {
	*ownership.Postgres
	t    *testing.T
	pool *pgxpool.Pool
	now  atomic.Int64

	afterRenew atomic.Pointer[func()]
	afterClaim func() error
	onRelease  func()
}

func newWorld(t *testing.T) *world {
	pool := rig.NewPostgres(t).Pool()
	rig.Check(t, migrations.Apply(t.Context(), pool))
	w := &world{Postgres: rig.Must(ownership.NewPostgres(t.Context(), pool))(t), t: t, pool: pool}
	t.Cleanup(w.Close)
	w.exec(`INSERT INTO deployment VALUES (true, gen_random_uuid(), '')`)
	w.exec(`INSERT INTO credentials VALUES (gen_random_uuid(), 'default', true, '', '')`)
	return w
}

func (w *world) exec(sql string, args ...any) {
	rig.Must(w.pool.Exec(context.Background(), sql, args...))(w.t)
}

func (w *world) Renew(ctx context.Context, id uuid.UUID, ttl time.Duration) (ownership.News, error) {
	news, err := w.Postgres.Renew(ctx, id, ttl)
	if after := w.afterRenew.Load(); after != nil && err == nil {
		(*after)()
	}
	return news, err
}

func (w *world) Claim(ctx context.Context, route ownership.Route, id, connection uuid.UUID) (int64, error) {
	epoch, err := w.Postgres.Claim(ctx, route, id, connection)
	if err == nil && w.afterClaim != nil {
		err = w.afterClaim()
	}
	return epoch, err
}

func (w *world) Release(ctx context.Context, machine, connection uuid.UUID) error {
	if w.onRelease != nil {
		w.onRelease()
	}
	return w.Postgres.Release(ctx, machine, connection)
}

func member(name string) ownership.Member {
	return ownership.Member{ID: uuid.New(), Name: name, Schema: migrations.Version, Settings: ownership.Settings{"build": "1"}}
}

func (w *world) start() *ownership.Incarnation {
	clock := func() time.Duration { return time.Duration(w.now.Load()) }
	var in *ownership.Incarnation
	rig.Eventually(w.t, "a lease is granted", func() bool {
		in, _ = ownership.Start(w.t.Context(), w, clock, timing, member("node"))
		return in != nil
	})
	w.t.Cleanup(func() { _ = in.Stop(context.Background()) })
	return in
}

func (w *world) route() ownership.Route {
	id := uuid.New()
	w.exec(`INSERT INTO machines (id, name, account, tmux_socket, tmux_path, credential_id, state)
		SELECT $1::uuid, $1::uuid::text, '', '', '', id, 'pending' FROM credentials`, id)
	w.exec(`INSERT INTO routes (machine_id) VALUES ($1)`, id)
	return ownership.Route{Machine: id, Revision: 1}
}

// socket returns a node's end of a connection, and the relay's.
func (w *world) socket() (*ownership.Socket, net.Conn) {
	listener := ownership.Listener{TCPListener: rig.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(w.t)}
	defer listener.Close()
	relay := rig.Must(net.Dial("tcp", listener.Addr().String()))(w.t)
	node := rig.Must(listener.Accept())(w.t).(*ownership.Socket)
	w.t.Cleanup(func() { relay.Close(); node.Close() })
	return node, relay
}

func (w *world) claim(in *ownership.Incarnation, route ownership.Route) (*ownership.Claim, error) {
	socket, _ := w.socket()
	return in.Claim(route, socket)
}

func (w *world) revise(route ownership.Route) (owner string) {
	rig.Check(w.t, pgx.BeginFunc(w.t.Context(), w.pool, func(tx pgx.Tx) (err error) {
		owner, err = ownership.Revise(w.t.Context(), tx, route.Machine)
		return err
	}))
	return owner
}

// during runs call while sql is uncommitted, and then last in that transaction. call must wait for it.
func (w *world) during(sql string, call func() error, last string) error {
	ctx := w.t.Context()
	tx := rig.Must(w.pool.Begin(ctx))(w.t)
	defer tx.Rollback(context.Background())
	rig.Must(tx.Exec(ctx, sql))(w.t)
	result := make(chan error, 1)
	go func() { result <- call() }()
	w.waitForLockWait()
	rig.Must(tx.Exec(ctx, last))(w.t)
	rig.Check(w.t, tx.Commit(ctx))
	return <-result
}

func (w *world) waitForLockWait() {
	rig.Eventually(w.t, "a statement waits for a lock", func() (waiting bool) {
		rig.Check(w.t, w.pool.QueryRow(w.t.Context(), `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)`).Scan(&waiting))
		return waiting
	})
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func wantHeld(t *testing.T, err error) {
	t.Helper()
	if _, held := errors.AsType[*ownership.HeldError](err); !held {
		t.Fatalf("got %v, want it held", err)
	}
}

func TestNothingIsWrittenAfterTheDeadline(t *testing.T) {
	w := newWorld(t)
	in := w.start()
	socket, relay := w.socket()
	rig.Must(in.Claim(w.route(), socket))(t)
	rig.Must(socket.Write([]byte("early")))(t)
	rig.Must(io.ReadFull(relay, make([]byte, 5)))(t)

	// As after a suspend: the clock has jumped, and no timer knows yet.
	w.now.Add(int64(usable))
	_, err := socket.Write([]byte("late"))
	if got, _ := io.ReadAll(relay); err == nil || len(got) > 0 {
		t.Fatalf("the relay read %q, and the write returned %v", got, err)
	}

	w.now.Store(0)
	wantError(t, in.Check(), ownership.ErrFenced)
	_, err = w.claim(in, w.route())
	wantError(t, err, ownership.ErrFenced)
}

func TestWriteThatWaitsForRoomChecksAgain(t *testing.T) {
	w := newWorld(t)
	socket, relay := w.socket()
	rig.Check(t, w.start().Adopt(socket))
	const size = 256 << 20
	written := make(chan int)
	go func() {
		n, _ := socket.Write(make([]byte, size))
		written <- n
	}()
	rig.Must(io.ReadFull(relay, make([]byte, 1)))(t)
	w.now.Add(int64(usable))
	_, _ = io.Copy(io.Discard, relay)
	// What the kernel had taken by then is far less.
	if n := <-written; n > size/8 {
		t.Fatalf("%d bytes were written", n)
	}
}

func TestLateRenewalRevivesNothing(t *testing.T) {
	w := newWorld(t)
	in := w.start()
	// The request leaves just in time, and its reply comes just too late.
	late := func() { w.now.Add(2) }
	w.afterRenew.Store(&late)
	w.now.Store(int64(usable) - 1)
	rig.Eventually(t, "the node fences itself", func() bool { return in.Context().Err() != nil })
	if elapsed := time.Duration(w.now.Load()); elapsed > usable+1 {
		t.Fatalf("it renewed again, at %s", elapsed)
	}
}

func TestDeadlineCountsFromBeforeTheRenewal(t *testing.T) {
	w := newWorld(t)
	in := w.start()
	// Every later reply is kept back, so that only this one counts.
	var renewals atomic.Int64
	slow := func() {
		if renewals.Add(1) > 1 {
			<-t.Context().Done()
		}
		w.now.Add(int64(time.Second))
	}
	w.now.Store(1)
	w.afterRenew.Store(&slow)
	rig.Eventually(t, "the deadline has moved", func() bool { return w.now.Load() > 1 && in.Remaining() >= usable-time.Second })
	if remaining := in.Remaining(); remaining != usable-time.Second {
		t.Fatalf("%s remain after a renewal that took a second", remaining)
	}
}

func TestRefusedRenewalFencesAndClosesIdleSockets(t *testing.T) {
	w := newWorld(t)
	in := w.start()
	socket, relay := w.socket()
	rig.Check(t, in.Adopt(socket))
	w.exec(`UPDATE incarnations SET expires_at = clock_timestamp()`)
	rig.Check(t, relay.SetReadDeadline(time.Now().Add(rig.Patience)))
	_, _ = io.ReadAll(relay)
	wantError(t, in.Check(), ownership.ErrExpired)
}

func TestClaims(t *testing.T) {
	w := newWorld(t)
	a, b, route := w.start(), w.start(), w.route()
	wantEpoch := func(in *ownership.Incarnation, epoch int64) *ownership.Claim {
		t.Helper()
		claim := rig.Must(w.claim(in, route))(t)
		if claim.Epoch != epoch {
			t.Fatalf("epoch %d, want %d", claim.Epoch, epoch)
		}
		return claim
	}

	socket, _ := w.socket()
	first := rig.Must(a.Claim(route, socket))(t)
	for _, in := range []*ownership.Incarnation{a, b} {
		_, err := w.claim(in, route)
		wantHeld(t, err)
	}

	w.onRelease = func() {
		if _, err := socket.Write([]byte("x")); err == nil {
			t.Error("the claim was released while its socket could write")
		}
	}
	first.Release(nil)
	wantEpoch(b, 2)
	first.Release(nil)
	_, err := w.claim(a, route)
	wantHeld(t, err)

	w.exec(`UPDATE incarnations SET expires_at = clock_timestamp() WHERE id = $1`, b.ID())
	_, err = w.claim(b, route)
	wantError(t, err, ownership.ErrFenced)
	third := wantEpoch(a, 3)

	w.revise(route)
	third.Release(nil)
	_, err = w.claim(a, route)
	wantError(t, err, ownership.ErrStale)
	route.Revision++
	wantEpoch(a, 4)
	rig.Eventually(t, "the lease is given up", func() bool { return a.Stop(t.Context()) == nil })
	wantEpoch(w.start(), 5)
}

func TestRacingClaimsHaveOneWinner(t *testing.T) {
	w := newWorld(t)
	nodes := []uuid.UUID{w.start().ID(), w.start().ID(), w.start().ID()}
	for range 50 {
		route := w.route()
		var winners atomic.Int64
		var racing sync.WaitGroup
		for _, node := range nodes {
			racing.Go(func() {
				if _, err := w.Postgres.Claim(t.Context(), route, node, uuid.New()); err == nil {
					winners.Add(1)
				}
			})
		}
		if racing.Wait(); winners.Load() != 1 {
			t.Fatalf("%d winners", winners.Load())
		}
	}
}

func TestClaimWhoseCommitWentUnanswered(t *testing.T) {
	w := newWorld(t)
	in := w.start()
	lose := 1
	w.afterClaim = func() error {
		if lose--; lose >= 0 {
			return io.ErrUnexpectedEOF
		}
		return nil
	}
	if claim := rig.Must(w.claim(in, w.route()))(t); claim.Epoch != 1 {
		t.Fatalf("epoch %d after asking twice", claim.Epoch)
	}

	// With no answer at all, the claim that did commit must not stay behind.
	lose = 100
	route := w.route()
	_, err := w.claim(in, route)
	wantError(t, err, io.ErrUnexpectedEOF)
	rig.Eventually(t, "the Machine is free", func() bool {
		_, err := w.Postgres.Claim(t.Context(), route, in.ID(), uuid.New())
		return err == nil
	})
}

func TestLedgerWaitsForWhatIsStillCommitting(t *testing.T) {
	w := newWorld(t)
	ctx, route := t.Context(), w.route()
	owner, rival, connection := uuid.New(), uuid.New(), uuid.New()
	rig.Check(t, errors.Join(w.Grant(ctx, owner, member("owner"), time.Hour), w.Grant(ctx, rival, member("rival"), time.Hour)))
	rivalClaims := func() error { _, err := w.Postgres.Claim(ctx, route, rival, uuid.New()); return err }
	ofOwner := ` WHERE id = '` + owner.String() + `'`

	// A release follows a claim that has not yet committed.
	rig.Check(t, w.during(`UPDATE routes SET owner = '`+owner.String()+`', connection = '`+connection.String()+`'`,
		func() error { return w.Postgres.Release(ctx, route.Machine, connection) }, `SELECT`))
	rig.Must(w.Postgres.Claim(ctx, route, owner, uuid.New()))(t)

	// A lease looks expired while its renewal is committing.
	w.exec(`UPDATE incarnations SET expires_at = clock_timestamp()` + ofOwner)
	wantHeld(t, w.during(`UPDATE incarnations SET expires_at = clock_timestamp() + '1 hour'`+ofOwner, rivalClaims, `SELECT`))

	// A lease runs out while its renewal waits for the lock.
	w.exec(`UPDATE incarnations SET expires_at = clock_timestamp() + '0.5 s'` + ofOwner)
	wantError(t, w.during(`SELECT FROM incarnations`+ofOwner+` FOR SHARE`,
		func() error { _, err := w.Postgres.Renew(ctx, owner, time.Hour); return err },
		`SELECT pg_sleep_until(expires_at) FROM incarnations`+ofOwner), ownership.ErrExpired)
	rig.Check(t, rivalClaims())
}
