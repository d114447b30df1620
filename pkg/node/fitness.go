package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/embedded"
)

var errSharedSessions = errors.New("--database-url leads to a pooler that shares sessions among its clients, which would lose the settings and locks " +
	"that a node relies on; connect to PostgreSQL itself, or give PgBouncer pool_mode = session")

// requireFit refuses a PostgreSQL that is out of reach, too old, or behind the wrong kind of pooler.
func requireFit(ctx context.Context, pool *pgxpool.Pool) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return unreachable(err)
	}
	defer conn.Release()
	ctx, cancel := context.WithTimeout(ctx, conn.Conn().Config().ConnectTimeout)
	defer cancel()
	first, err := askBackend(ctx, conn.Conn())
	switch {
	case err != nil:
		return err
	case first.major < embedded.OldestPostgres:
		return fmt.Errorf("the database runs PostgreSQL %d, and OwlMux needs %d or later; upgrade it, or give another --database-url", first.major, embedded.OldestPostgres)
	case first.pid == conn.Conn().PgConn().PID():
		return nil // a pooler makes up the id that it greets a client with
	}
	return requireOwnSession(ctx, conn.Conn(), first)
}

// requireOwnSession lets two connections take turns. A pooler that shares sessions
// either hands the second the one just used, or moves the first on to another.
func requireOwnSession(ctx context.Context, conn *pgx.Conn, own backend) error {
	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return unreachable(err)
	}
	defer other.Close(ctx)
	for _, asker := range []*pgx.Conn{conn, other, other, conn, conn, other, conn} {
		found, err := askBackend(ctx, asker)
		if err != nil {
			return err
		}
		if (found == own) != (asker == conn) {
			return errSharedSessions
		}
	}
	return nil
}

// backend is the PostgreSQL process that answered.
type backend struct {
	pid   uint32
	major int
}

// askBackend prepares no statement, which would stay behind in a shared session.
func askBackend(ctx context.Context, conn *pgx.Conn) (b backend, err error) {
	const question = `SELECT pg_backend_pid(), current_setting('server_version_num')::integer / 10000`
	if err := conn.QueryRow(ctx, question, pgx.QueryExecModeExec).Scan(&b.pid, &b.major); err != nil {
		return b, unreachable(err)
	}
	return b, nil
}

func unreachable(cause error) error {
	return fmt.Errorf("cannot reach PostgreSQL: %w; start it, or correct --database-url", cause)
}
