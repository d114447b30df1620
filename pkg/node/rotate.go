package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
)

// RotateSecret replaces the Deployment secret while every node is stopped. If the
// data directory holds the old one, file is where the new one is now, and an empty
// newSecret is generated. Of config it takes the database, the directory, the secret and the timing.
func RotateSecret(ctx context.Context, config Config, newSecret string, by audit.Actor, log zerolog.Logger) (file string, err error) {
	if config.Secret != "" && newSecret == "" {
		return "", errors.New("OWLMUX_SECRET is set, so put its successor in OWLMUX_NEW_SECRET; `openssl rand -hex 32` makes one")
	}
	if newSecret == "" {
		newSecret = inventSecret()
	}
	if err := checkSecret(newSecret, "OWLMUX_NEW_SECRET"); err != nil {
		return "", err
	}
	err = embedded.AsOwner(config.DataDir, func() (err error) {
		file, err = rotateSecret(ctx, config, newSecret, by, log)
		return err
	})
	return file, err
}

func rotateSecret(ctx context.Context, config Config, newSecret string, by audit.Actor, log zerolog.Logger) (file string, err error) {
	dir, err := openUsedDir(ctx, config)
	if err != nil {
		return "", err
	}
	if dir != nil {
		defer func() { _ = dir.Close() }()
	}
	db := &database{}
	defer db.close()
	pool, err := db.connect(ctx, config, dir, log)
	if err != nil {
		return "", err
	}

	var stored string
	if dir != nil {
		if err := settleSecretFile(ctx, config.DataDir, pool); err != nil {
			return "", err
		}
		if stored, err = ReadFile(config.DataDir, secretFile); config.Secret == "" {
			if config.Secret = stored; err != nil {
				return "", fmt.Errorf("%w; put the present secret in OWLMUX_SECRET", err)
			}
		}
	}
	if newSecret == config.Secret {
		return "", errors.New("OWLMUX_NEW_SECRET is the present secret, so there is nothing to rotate")
	}
	from, err1 := keyring.New(config.Secret)
	to, err2 := keyring.New(newSecret)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	if stored != config.Secret {
		return "", catalog.RotateSecret(ctx, pool, by, from, to)
	}

	// Both secrets are on disk before the commit, so the database can say which one holds.
	if err := writeFile(config.DataDir, nextSecretFile, newSecret); err != nil {
		return "", err
	}
	err = catalog.RotateSecret(ctx, pool, by, from, to)
	if unsettled := settleSecretFile(ctx, config.DataDir, pool); err == nil && unsettled != nil {
		err = fmt.Errorf("the database has the new secret, and `owlmux-server serve` will move it into place: %w", unsettled)
	}
	return SecretPath(config.DataDir), err
}

// openUsedDir is nil for a node that keeps nothing there, and creates nothing.
func openUsedDir(ctx context.Context, config Config) (*embedded.Dir, error) {
	if config.DatabaseURL != "" && config.Secret != "" {
		return nil, nil
	}
	if err := requireDatabase(config); err != nil {
		return nil, err
	}
	if _, err := os.Stat(config.DataDir); err != nil {
		return nil, fmt.Errorf("%w; give --data, or put the present secret in OWLMUX_SECRET", err)
	}
	dir, err := openDataDir(ctx, config)
	if errors.Is(err, embedded.ErrInUse) {
		err = fmt.Errorf("every node must be stopped first: %w", err)
	}
	return dir, err
}

// finishRotation is for a start after a rotation that was cut short.
func finishRotation(ctx context.Context, config Config, dir *embedded.Dir, log zerolog.Logger) error {
	if _, err := os.Stat(filepath.Join(config.DataDir, nextSecretFile)); dir == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db := &database{}
	defer db.close()
	pool, err := db.connect(ctx, config, dir, log)
	if err != nil {
		return err
	}
	return settleSecretFile(ctx, config.DataDir, pool)
}

// settleSecretFile keeps whichever of the two secrets the database has. Unless it
// has exactly one of them, as another database would not, both are left alone.
func settleSecretFile(ctx context.Context, dir string, pool *pgxpool.Pool) error {
	next, present := filepath.Join(dir, nextSecretFile), filepath.Join(dir, secretFile)
	if _, err := os.Stat(next); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	nextFits, err1 := fits(ctx, pool, dir, nextSecretFile)
	presentFits, err2 := fits(ctx, pool, dir, secretFile)
	switch err := errors.Join(err1, err2); {
	case err != nil, nextFits == presentFits:
		return err
	case presentFits:
		return os.Remove(next)
	}
	if err := os.Rename(next, present); err != nil {
		return err
	}
	return embedded.SyncDir(dir)
}

func fits(ctx context.Context, pool *pgxpool.Pool, dir, name string) (bool, error) {
	secret, err := ReadFile(dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	keys, err := keyring.New(secret)
	if err == nil {
		err = catalog.CheckSecret(ctx, pool, keys)
	}
	if errors.Is(err, catalog.ErrWrongSecret) {
		return false, nil
	}
	return err == nil, err
}
