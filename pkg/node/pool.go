package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/ownership"
)

const (
	connectTimeout = 5 * time.Second
	// pingTimeout is how long an idle connection has to prove that it still works.
	pingTimeout   = time.Second
	cancelTimeout = time.Second
	// poolSize lets many commits share one wait for the disk.
	poolSize = 16
)

func connect(ctx context.Context, address string, timing ownership.Timing) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// pgx's own message can quote a password that it failed to recognise.
		return nil, errors.New("the database URL cannot be read; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded")
	}
	if !strings.Contains(address, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, poolSize)
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	// A node that freezes inside a transaction must not keep its row locks past its lease.
	// As parameters of the connection, PgBouncer would refuse these, or be told to drop them.
	settings := fmt.Sprintf(`SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = %d`,
		min(timing.TTL/2, 5*time.Second).Milliseconds())
	config.AfterConnect = func(ctx context.Context, fresh *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, conn.ConnectTimeout)
		defer cancel()
		_, err := fresh.Exec(ctx, settings)
		return err
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	giveUpBrokenConnections(config)

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := requireFit(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// giveUpBrokenConnections frees a silent connection's place in the pool at once.
// pgx would keep it for 15 s, first to cancel its query and then to hear it out,
// and the pool would stay full of them after the database is back.
func giveUpBrokenConnections(config *pgxpool.Config) {
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		dial, connected := conn.DialFunc, false
		conn.AfterConnect = func(context.Context, *pgconn.PgConn) error { connected = true; return nil }
		conn.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			if !connected {
				return dial(ctx, network, address)
			}
			// A connection dials again only to cancel.
			ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
			defer cancel()
			canceller, err := dial(ctx, network, address)
			if err == nil {
				time.AfterFunc(cancelTimeout, func() { _ = canceller.Close() })
			}
			return canceller, err
		}
		return nil
	}
	config.BeforeClose = func(conn *pgx.Conn) {
		if conn.IsClosed() {
			_ = conn.PgConn().Conn().Close()
		}
	}
}
