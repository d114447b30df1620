package node

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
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

func (db *database) close() {
	for _, closer := range slices.Backward(db.closers) {
		closer()
	}
}
