// Package catalog owns what a Deployment stores about itself, its Machines and
// their SSH credentials. It does not know who is connected, or about HTTP or tmux.
package catalog

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/keyring"
)

// ErrWrongSecret says that the database was set up with another secret.
var ErrWrongSecret = errors.New("the secret is not the one that this database was created with")

// Catalog is one Deployment's records.
type Catalog struct {
	// Deployment is the id that relays are bound to.
	Deployment uuid.UUID

	pool *pgxpool.Pool
	keys *keyring.Keyring
}

// CheckSecret is for before a migration, so it takes a database of any schema, or none.
func CheckSecret(ctx context.Context, pool *pgxpool.Pool, keys *keyring.Keyring) error {
	var differs bool
	err := pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM deployment WHERE secret_check <> $1)`, keys.Check()).Scan(&differs)
	switch {
	case differs:
		return ErrWrongSecret
	case migrations.IsMissing(err):
		return nil
	}
	return err
}

// Open checks the secret, and on a new database creates the Deployment and its default credential.
func Open(ctx context.Context, pool *pgxpool.Pool, keys *keyring.Keyring) (*Catalog, error) {
	c := &Catalog{pool: pool, keys: keys}
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		created, err := tx.Exec(ctx, `INSERT INTO deployment (id, secret_check) VALUES ($1, $2) ON CONFLICT DO NOTHING`, uuid.New(), keys.Check())
		if err != nil {
			return err
		}
		var check []byte
		if err := tx.QueryRow(ctx, `SELECT id, secret_check FROM deployment`).Scan(&c.Deployment, &check); err != nil {
			return err
		}
		if !bytes.Equal(check, keys.Check()) {
			return ErrWrongSecret
		}
		if created.RowsAffected() == 0 {
			return nil
		}
		return c.createDefaultCredential(ctx, tx)
	})
	return c, err
}

func (c *Catalog) createDefaultCredential(ctx context.Context, tx pgx.Tx) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	id := uuid.New()
	_, err = tx.Exec(ctx, `INSERT INTO credentials (id, name, is_default, public_key, sealed_key) VALUES ($1, 'default', true, $2, $3)`,
		id, []byte(public), c.keys.Seal(private.Seed(), id[:]))
	return err
}

// Credential is an SSH key that only the server holds.
type Credential struct {
	id             uuid.UUID
	public, sealed []byte
}

// AuthorizedKey is the line for authorized_keys. It allows commands through the
// relay, and no forwarding or terminal.
func (c Credential) AuthorizedKey() (string, error) {
	key, err := ssh.NewPublicKey(ed25519.PublicKey(c.public))
	if err != nil {
		return "", err
	}
	return `restrict,from="127.0.0.0/8,::1" ` + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) + " owlmux", nil
}

// Signer decrypts a credential.
func (c *Catalog) Signer(credential Credential) (ssh.Signer, error) {
	seed, err := c.keys.Open(credential.sealed, credential.id[:])
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt credential %s: %w", credential.id, err)
	}
	return ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed))
}
