package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/embedded"
)

// The node's own files in the data directory.
const (
	APIKeyFile = "api-key"
	// AddressFile tells the operator's commands where the local server listens.
	AddressFile = "address"
	secretFile  = "secret"
	// nextSecretFile is there only while the secret is being rotated.
	nextSecretFile = "secret.new"
	// unusedFile is there while the directory keeps a private database, and is served with another.
	unusedFile = "postgres.unused"
)

const minSecret = 32

// openDataDir takes the directory's lock. A private database that this build or the installed PostgreSQL cannot run is refused, untouched.
func openDataDir(ctx context.Context, config Config) (*embedded.Dir, error) {
	dir, err := embedded.OpenDir(config.DataDir)
	if err != nil || config.DatabaseURL != "" {
		return dir, err
	}
	// Without a label, the database itself is asked later.
	schema, _ := strconv.ParseInt(dir.PostgresLabel(), 10, 64)
	if err = migrations.RequireKnown(schema); err == nil {
		err = dir.CheckPostgres(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// requireDatabase keeps a command from creating one where a path was mistyped, or taking the wrong one where a flag was forgotten.
func requireDatabase(config Config) error {
	if config.DatabaseURL == "" && !embedded.HasPostgres(config.DataDir) {
		return fmt.Errorf("%s holds no database; give --data or --database-url, as for serve", config.DataDir)
	}
	if _, err := os.Stat(filepath.Join(config.DataDir, unusedFile)); err == nil && config.DatabaseURL == "" {
		return fmt.Errorf("%s was last served with --database-url, so its private database is out of date; give that too, or remove %s if you mean the private one",
			config.DataDir, filepath.Join(config.DataDir, unusedFile))
	}
	return nil
}

// noteDatabase records for [requireDatabase] which one is in use.
func noteDatabase(config Config) error {
	if config.DatabaseURL != "" && embedded.HasPostgres(config.DataDir) {
		return writeFile(config.DataDir, unusedFile, "The server last ran with --database-url.")
	}
	return os.RemoveAll(filepath.Join(config.DataDir, unusedFile))
}

// ReadFile returns one of those files as a person may have saved it, without the space around it.
func ReadFile(dir, name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	return trimSaved(text), err
}

func trimSaved(text []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
}

func writeFile(dir, name, text string) error {
	return embedded.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600)
}

func writeAddress(dir, address string) error { return writeFile(dir, AddressFile, "http://"+address) }

// loadSecrets reports whether it had to generate the Deployment secret.
func (c *Config) loadSecrets() (invented bool, err error) {
	if c.APIKey, _, err = loadSecret(c.APIKey, "OWLMUX_API_KEY", c.DataDir, APIKeyFile); err == nil {
		c.Secret, invented, err = loadSecret(c.Secret, "OWLMUX_SECRET", c.DataDir, secretFile)
	}
	return invented, err
}

// loadSecret takes the given value, or else the file's, which it creates if need be.
func loadSecret(value, variable, dir, name string) (_ string, invented bool, err error) {
	source := variable
	if value == "" {
		source = filepath.Join(dir, name)
		if value, err = ReadFile(dir, name); errors.Is(err, fs.ErrNotExist) {
			value, invented = inventSecret(), true
			err = writeFile(dir, name, value)
		}
		if err != nil {
			return "", false, err
		}
	}
	return value, invented, checkSecret(value, source)
}

func inventSecret() string { return strings.ToLower(rand.Text() + rand.Text()) }

func checkSecret(value, source string) error {
	if len(value) < minSecret || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("%s must be one line of %d or more ASCII characters; `openssl rand -hex 32` makes one", source, minSecret)
	}
	return nil
}

// SecretPath is where a data directory keeps the secret, if it does.
func SecretPath(dataDir string) string { return filepath.Join(dataDir, secretFile) }
