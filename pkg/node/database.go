package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
)

const (
	connectTimeout = 5 * time.Second
	// pingTimeout is how long an idle connection has to prove that it still works.
	pingTimeout = time.Second
)

// database is PostgreSQL, private or not, migrated and checked against the secret.
type database struct {
	keys    *keyring.Keyring
	catalog *catalog.Catalog
	ledger  *ownership.Postgres
	closers []func()
}

func openDatabase(ctx context.Context, config Config, dir *embedded.Dir, log zerolog.Logger) (_ *database, err error) {
	db := &database{}
	defer func() {
		if err != nil {
			db.close()
		}
	}()
	address, private := config.DatabaseURL, config.DatabaseURL == ""
	if private {
		postgres, err := dir.StartPostgres(ctx, log)
		if err != nil {
			return nil, err
		}
		address = postgres.URL()
		db.closers = append(db.closers, func() {
			if err := postgres.Stop(); err != nil {
				log.Warn().Err(err).Msg("PostgreSQL did not stop cleanly")
			}
		})
	}
	pool, err := connect(ctx, address, config.Timing)
	if err != nil {
		return nil, err
	}
	db.closers = append(db.closers, pool.Close)
	if private {
		// The directory's lock proves that every earlier incarnation is gone.
		if err := ownership.ForgetAll(ctx, pool); err != nil {
			return nil, err
		}
	}
	if err := migrations.Apply(ctx, pool); err != nil {
		return nil, err
	}

	if db.keys, err = keyring.New(config.Secret); err != nil {
		return nil, err
	}
	if db.catalog, err = catalog.Open(ctx, pool, db.keys); errors.Is(err, catalog.ErrWrongSecret) {
		return nil, fmt.Errorf("%w; put the original in OWLMUX_SECRET, or unset that and restore %s. Nothing was changed",
			err, filepath.Join(config.DataDir, secretFile))
	} else if err != nil {
		return nil, err
	}
	if db.ledger, err = ownership.NewPostgres(ctx, pool); err != nil {
		return nil, err
	}
	db.closers = append(db.closers, db.ledger.Close)
	return db, nil
}

func connect(ctx context.Context, address string, timing ownership.Timing) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// pgx's own message can quote a password that it failed to recognise.
		return nil, errors.New("the database URL cannot be read; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["default_transaction_isolation"] = "read committed"
	// A node that freezes inside a transaction must not keep its row locks past its lease.
	conn.RuntimeParams["idle_in_transaction_session_timeout"] = strconv.FormatInt(min(timing.TTL/2, 5*time.Second).Milliseconds(), 10)
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	// pgx would keep a broken connection's place in the pool for 15 s, to hear it out.
	config.BeforeClose = func(c *pgx.Conn) {
		if c.IsClosed() {
			_ = c.PgConn().Conn().Close()
		}
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot reach PostgreSQL: %w; start it, or correct --database-url", err)
	}
	return pool, nil
}

func (db *database) close() {
	for _, closer := range slices.Backward(db.closers) {
		closer()
	}
}
