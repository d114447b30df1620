package node

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	examineTimeout = 4 * time.Second
	// PostgreSQL stops when it cannot add 16 MiB to its log.
	diskFull, diskLow = 64 << 20, 1 << 30
	// farDatabase is a round trip at which opening a tab, which takes up to three, starts to drag.
	farDatabase = 50 * time.Millisecond
	// rateSample is how long PostgreSQL's clock is watched.
	rateSample = 30 * time.Millisecond
)

// examine is a running node's look at its disk, its database and that one's clock.
func (c Config) examine(ctx context.Context, pool *pgxpool.Pool) doctor.Report {
	ctx, cancel := context.WithTimeout(ctx, examineTimeout)
	defer cancel()
	report := append(doctor.Report{c.examineDisk()}, c.examineDatabase(ctx, pool)...)
	if away := report.FirstFault(doctor.Database); away != nil && away.Code == problem.TemporarilyUnavailable && c.DatabaseURL == "" && ctx.Err() == nil {
		if err := embedded.CheckPrograms(ctx, c.DataDir); err != nil {
			cause := doctor.Database.Failed(err)
			away.Finding, away.Fix = cause.Finding, cause.Fix
		}
	}
	return report
}

func (c Config) examineDisk() doctor.Check {
	if !c.needsDataDir() {
		return doctor.Data.OK("This node keeps no files.")
	}
	free, err := embedded.Inspect(c.DataDir)
	const makeRoom = "Make room there. PostgreSQL stops when its disk is full."
	switch {
	case err != nil:
		return doctor.Data.Failed(err)
	case c.DatabaseURL == "" && free < diskFull:
		return doctor.Data.Fault("The disk of %s is nearly full, with %d MiB left.", c.DataDir, free>>20).Advise(makeRoom)
	case c.DatabaseURL == "" && free < diskLow:
		return doctor.Data.Warning("The disk of %s has only %d MiB left.", c.DataDir, free>>20).Advise(makeRoom)
	}
	return doctor.Data.OK("The account %s can use %s, which has %.1f GiB free.", embedded.AccountName(uint32(os.Geteuid())), c.DataDir, float64(free)/(1<<30))
}

// examineDatabase connects anew, since the pool's connections outlive a changed password or setting.
func (c Config) examineDatabase(ctx context.Context, pool *pgxpool.Pool) doctor.Report {
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return doctor.Report{c.databaseAway(err)}
	}
	defer conn.Close(ctx)
	var version string
	var off []string
	var readOnly bool
	err = conn.QueryRow(ctx, `
		SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('transaction_read_only')::bool,
		       array(SELECT name FROM unnest(array['fsync', 'synchronous_commit']) name WHERE current_setting(name) = 'off')`).Scan(&version, &readOnly, &off)
	first, err1 := readClock(ctx, conn)
	time.Sleep(rateSample)
	second, err2 := readClock(ctx, conn)
	for _, err := range []error{err, err1, err2} {
		if err != nil {
			return doctor.Report{c.databaseAway(err)}
		}
	}

	roundTrip := min(first.roundTrip(), second.roundTrip())
	database := doctor.Database.OK("PostgreSQL %s answers in %.1f ms, and keeps what it commits.", version, roundTrip.Seconds()*1000)
	switch {
	case readOnly:
		database = doctor.Database.Fault("PostgreSQL is read-only, so no node can hold a lease.").
			Advise("Point --database-url at the primary, or turn default_transaction_read_only off.")
	case len(off) > 0:
		database = doctor.Database.Fault("PostgreSQL has %s off. After a crash it could forget a lease or a revocation, and let two nodes write.", strings.Join(off, " and ")).
			Advise("Turn that on, in postgresql.conf or wherever ALTER DATABASE or ALTER ROLE set it, then restart the nodes.")
	case roundTrip > farDatabase:
		database = doctor.Database.Warning("PostgreSQL takes %s to answer, which slows each new tab and relay.", roundTrip.Round(time.Millisecond)).
			Advise("Check its load, or run the nodes nearer to it.")
	}
	return doctor.Report{database, judgeClock(first, second, c.Timing)}
}

func (c Config) databaseAway(err error) doctor.Check {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	var check doctor.Check
	switch {
	case c.DatabaseURL == "":
		check = doctor.Database.Fault("The private PostgreSQL does not answer.").Advise("The server restarts it by itself. If this lasts, the server's log has the reason.")
	case refused && strings.HasPrefix(refusal.Code, "28"):
		check = doctor.Database.Fault("PostgreSQL refuses the login: %s.", refusal.Message).
			Advise("Correct the user and password in --database-url, or allow them in pg_hba.conf.")
	case refused:
		check = doctor.Database.Fault("PostgreSQL refuses the connection: %s.", refusal.Message).Advise("Mend that in PostgreSQL, or correct --database-url.")
	default:
		where := ""
		if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			where = " at " + net.JoinHostPort(failed.Config.Host, strconv.Itoa(int(failed.Config.Port)))
		}
		check = doctor.Database.Fault("PostgreSQL cannot be reached%s: %s.", where, doctor.Root(err)).
			Advise("Start it, open the way to it, or correct --database-url.")
	}
	check.Code = problem.TemporarilyUnavailable
	return check
}

// reading is PostgreSQL's time, taken between two moments of the clock that leases are kept by.
type reading struct {
	asked, answered time.Duration
	there, here     time.Time
}

func (r reading) roundTrip() time.Duration { return r.answered - r.asked }

func readClock(ctx context.Context, conn *pgx.Conn) (r reading, err error) {
	r.asked = ownership.BootClock()
	err = conn.QueryRow(ctx, `SELECT clock_timestamp()`, pgx.QueryExecModeExec).Scan(&r.there)
	r.here, r.answered = time.Now(), ownership.BootClock()
	return r, err
}

// judgeClock counts each delay in the clock's favour, so that a slow network is never blamed on it.
func judgeClock(first, second reading, timing ownership.Timing) doctor.Check {
	if rate := second.there.Sub(first.there).Seconds() / (second.answered - first.asked).Seconds(); rate*(timing.TTL-timing.Margin).Seconds() > timing.TTL.Seconds() {
		return doctor.Clock.Fault("PostgreSQL's clock runs fast, at %.1f times the real pace. It could end a lease while its node still writes.", rate).
			Advise("Stop the nodes, and repair the time on PostgreSQL's host: its NTP, or a virtual machine's clock source.")
	}
	const correct = "Stop the nodes before you set PostgreSQL's clock forward by more than --lease-margin (%s). Then keep both hosts on NTP."
	switch ahead := second.there.Sub(second.here); {
	case ahead > timing.Margin:
		return doctor.Clock.Warning("PostgreSQL's clock is %s ahead of this node's. Leases are safe, but expiries and the audit go by PostgreSQL's.", ahead.Round(time.Second)).
			Advise("Set whichever clock is wrong, and keep both hosts on NTP.")
	case -ahead-second.roundTrip() > timing.Margin:
		return doctor.Clock.Warning("PostgreSQL's clock is %s behind this node's. Leases are safe, unless it is now stepped forward.", -ahead.Round(time.Second)).
			Advise(correct, timing.Margin)
	}
	return doctor.Clock.OK("PostgreSQL's clock keeps pace with this node's, and is within %s of it.", timing.Margin)
}
