package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/backup"
	"github.com/owlmux/owlmux/pkg/embedded"
)

// StoredSecret is the one in a data directory, or empty.
func StoredSecret(dataDir string) (secret string, err error) {
	err = embedded.AsOwner(dataDir, func() (err error) {
		if secret, err = ReadFile(dataDir, secretFile); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return secret, err
}

// Restore puts a backup into a new private database or an empty external one, and its files into the
// data directory. It replaces nothing, so it can be repeated after an interruption. Of config it takes
// the database, the directory, the timing, and the secret that opened the backup.
func Restore(ctx context.Context, config Config, from *backup.Backup, log zerolog.Logger) error {
	files := map[string][]byte{}
	maps.Copy(files, from.Files)
	if from.HeldSecret {
		files[secretFile] = []byte(config.Secret + "\n")
	}
	return embedded.AsOwner(config.DataDir, func() error {
		if config.DatabaseURL == "" {
			return restorePrivate(ctx, config, from, files, log)
		}
		return restoreExternal(ctx, config, from, files)
	})
}

func restorePrivate(ctx context.Context, config Config, from *backup.Backup, files map[string][]byte, log zerolog.Logger) error {
	dir, err := openVacantDir(config, files)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return dir.BuildPostgres(ctx, log, func(private *embedded.Postgres) error {
		return withPool(ctx, private.URL(), config, func(pool *pgxpool.Pool) error {
			if err := from.Load(ctx, pool); err != nil {
				return err
			}
			return errors.Join(label(private, migrations.Version), noteDatabase(config), writeFiles(dir, files))
		})
	})
}

func restoreExternal(ctx context.Context, config Config, from *backup.Backup, files map[string][]byte) error {
	return withPool(ctx, config.DatabaseURL, config, func(pool *pgxpool.Pool) error {
		if err := from.RequireRoom(ctx, pool); err != nil {
			return err
		}
		// The files come first, since there is no repeating once the rows are in.
		if len(files) > 0 {
			dir, err := openVacantDir(config, files)
			if err != nil {
				return err
			}
			defer func() { _ = dir.Close() }()
			if err := writeFiles(dir, files); err != nil {
				return err
			}
		}
		return from.Load(ctx, pool)
	})
}

func withPool(ctx context.Context, address string, config Config, do func(*pgxpool.Pool) error) error {
	pool, err := connect(ctx, address, config.Timing)
	if err != nil {
		return err
	}
	defer pool.Close()
	return do(pool)
}

// openVacantDir takes the lock of a directory in which a restore would replace nothing.
func openVacantDir(config Config, files map[string][]byte) (*embedded.Dir, error) {
	dir, err := embedded.OpenDir(config.DataDir)
	if err != nil {
		return nil, err
	}
	var taken []string
	if config.DatabaseURL == "" && embedded.HasPostgres(dir.Path()) {
		taken = append(taken, embedded.PostgresDir(dir.Path()))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir.Path(), name)
		if present, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) && trimSaved(present) != trimSaved(files[name]) {
			taken = append(taken, path)
		}
	}
	if taken != nil {
		return nil, errors.Join(fmt.Errorf("a restore replaces nothing. Move these away, or give another --data:\n  %s", strings.Join(taken, "\n  ")), dir.Close())
	}
	return dir, nil
}

// writeFiles leaves alone those that are there, which hold the same.
func writeFiles(dir *embedded.Dir, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(dir.Path(), name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := embedded.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return embedded.SyncDir(dir.Path())
}
