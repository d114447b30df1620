package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/backup"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
)

// carried is what a backup holds of the data directory: all that a start cannot make again, but for the database and the secret.
var carried = []string{APIKeyFile, "relay", "sshd/ssh_host_ed25519_key", "sshd/authorized_keys", "acme"}

// Backup writes the Deployment to out, whether or not a node runs. Of config it takes the database, the directory, the secret and the timing.
func Backup(ctx context.Context, config Config, out io.Writer, log zerolog.Logger) (contents backup.Contents, err error) {
	err = embedded.AsOwner(config.DataDir, func() (err error) {
		contents, err = dump(ctx, config, out, log)
		return err
	})
	if errors.Is(err, catalog.ErrWrongSecret) {
		err = fmt.Errorf("%w; put the one that serve uses in OWLMUX_SECRET", err)
	}
	return contents, err
}

func dump(ctx context.Context, config Config, out io.Writer, log zerolog.Logger) (none backup.Contents, err error) {
	if err := requireDatabase(config); err != nil {
		return none, err
	}
	secret, files, err := readDirectory(config)
	if err != nil {
		return none, err
	}
	var dir *embedded.Dir
	if config.DatabaseURL == "" {
		switch dir, err = openDataDir(ctx, config); {
		case errors.Is(err, embedded.ErrInUse):
			var release func() error
			if config.DatabaseURL, release, err = embedded.ReachPostgres(config.DataDir); err != nil {
				return none, err
			}
			defer func() { _ = release() }()
		case err != nil:
			return none, err
		default:
			defer func() { _ = dir.Close() }()
		}
	}
	db := &database{}
	defer db.close()
	pool, err := db.open(ctx, config, dir, log)
	if err != nil {
		return none, err
	}
	return backup.Dump(ctx, pool, out, secret, files)
}

// readDirectory finds the secret, and what goes into a backup besides the database.
func readDirectory(config Config) (secret string, dir backup.Directory, err error) {
	stored, err := ReadFile(config.DataDir, secretFile)
	if err != nil && (config.Secret == "" || !errors.Is(err, fs.ErrNotExist)) {
		return "", dir, fmt.Errorf("a backup is encrypted with the Deployment secret: %w; give --data as for serve, or put the secret in OWLMUX_SECRET", err)
	}
	secret = cmp.Or(config.Secret, stored)
	dir = backup.Directory{HeldSecret: stored == secret, Files: map[string][]byte{}}
	if config.DatabaseURL != "" && stored != "" && !dir.HeldSecret {
		return secret, dir, nil // the directory is another Deployment's
	}
	files := os.DirFS(config.DataDir)
	for _, top := range carried {
		err := fs.WalkDir(files, top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var data []byte
				if data, err = fs.ReadFile(files, path); err == nil {
					dir.Files[path] = data
				}
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
		if err != nil {
			return "", dir, fmt.Errorf("in %s: %w", config.DataDir, err)
		}
	}
	return secret, dir, nil
}
