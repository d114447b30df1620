package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
)

const longestYield = 10 * time.Second

// database is PostgreSQL, private or not, migrated and checked against the secret.
type database struct {
	pool, upkeep *pgxpool.Pool
	catalog      *catalog.Catalog
	ledger       *ownership.Postgres
	// private is nil unless this process runs it.
	private *embedded.Postgres
	closers []func()
}

func openDatabase(ctx context.Context, config Config, dir *embedded.Dir, keys *keyring.Keyring, settings ownership.Settings, log zerolog.Logger) (_ *database, err error) {
	db := &database{}
	defer func() {
		if err != nil {
			db.close()
		}
	}()
	pool, err := db.connect(ctx, config, dir, log)
	if err != nil {
		return nil, err
	}
	err = catalog.CheckSecret(ctx, pool, keys)
	if err == nil {
		err = yieldToIncumbents(ctx, pool, config.Timing, settings, log)
	}
	if err == nil {
		err = db.migrate(ctx, pool)
	}
	if err == nil {
		db.catalog, err = catalog.Open(ctx, pool, keys)
	}
	if err != nil {
		return nil, explainSecret(err, dir != nil, config.DataDir)
	}
	if dir != nil {
		if err := noteDatabase(config); err != nil {
			return nil, err
		}
	}
	if db.ledger, err = ownership.NewPostgres(ctx, pool); err != nil {
		return nil, err
	}
	db.closers = append(db.closers, db.ledger.Close)
	if db.upkeep, err = newUpkeepPool(ctx, pool); err != nil {
		return nil, err
	}
	db.pool, db.closers = pool, append(db.closers, db.upkeep.Close)
	return db, nil
}

// explainSecret adds the way forward to [catalog.ErrWrongSecret].
func explainSecret(err error, usesDir bool, dataDir string) error {
	if !errors.Is(err, catalog.ErrWrongSecret) {
		return err
	}
	orFile := ""
	if usesDir {
		orFile = ", or unset that and restore " + SecretPath(dataDir)
	}
	return fmt.Errorf("%w; put the original in OWLMUX_SECRET%s. Nothing was changed", err, orFile)
}

// connect is [database.open] for those who change something.
func (db *database) connect(ctx context.Context, config Config, dir *embedded.Dir, log zerolog.Logger) (*pgxpool.Pool, error) {
	pool, err := db.open(ctx, config, dir, log)
	if err == nil && db.private != nil {
		// The directory's lock proves that every earlier incarnation is gone.
		err = ownership.ForgetAll(ctx, pool)
	}
	return pool, err
}

// open starts the private PostgreSQL if that is the one.
func (db *database) open(ctx context.Context, config Config, dir *embedded.Dir, log zerolog.Logger) (_ *pgxpool.Pool, err error) {
	address := config.DatabaseURL
	if address == "" {
		if db.private, err = dir.StartPostgres(ctx, log); err != nil {
			return nil, err
		}
		address = db.private.URL()
		db.closers = append(db.closers, func() {
			if err := db.private.Stop(); err != nil {
				log.Warn().Err(err).Msg("PostgreSQL did not stop cleanly")
			}
		})
	}
	pool, err := connect(ctx, address, config.Timing)
	if err == nil {
		db.closers = append(db.closers, pool.Close)
	}
	return pool, err
}

// migrate labels a private database first, so that an older build can refuse it without starting it.
func (db *database) migrate(ctx context.Context, pool *pgxpool.Pool) error {
	if db.private == nil {
		return migrations.Apply(ctx, pool)
	}
	if err := label(db.private, migrations.Version); err != nil {
		return err
	}
	failure := migrations.Apply(ctx, pool)
	if failure == nil {
		return nil
	}
	// The build that served it before must still be able to.
	stored, err := migrations.Stored(context.WithoutCancel(ctx), pool)
	if err == nil {
		err = label(db.private, stored)
	}
	return errors.Join(failure, err)
}

func label(private *embedded.Postgres, schema int64) error {
	return private.Label(strconv.FormatInt(schema, 10))
}

// yieldToIncumbents gives the nodes that served before an outage time to return.
// Else a misfit that is being restarted over and over could be first, and lock them all out.
func yieldToIncumbents(ctx context.Context, pool *pgxpool.Pool, timing ownership.Timing, settings ownership.Settings, log zerolog.Logger) error {
	interrupted, err := ownership.Interrupted(ctx, pool, settings)
	if !interrupted {
		return err
	}
	wait := min(timing.TTL/2, longestYield)
	log.Warn().Stringer("for", wait).Msg("waiting for a node with another build or other settings, which lost its lease and may return")
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (db *database) close() {
	for _, closer := range slices.Backward(db.closers) {
		closer()
	}
}
