package catalog

import (
	"crypto/ed25519"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/crypto/ssh"
)

// Key is a credential's SSH key, which only the server holds and which never
// changes. A proxy-only Machine has the zero Key.
type Key struct {
	id             uuid.UUID
	public, sealed []byte
}

func (k Key) publicKey() (ssh.PublicKey, error) { return ssh.NewPublicKey(ed25519.PublicKey(k.public)) }

// AuthorizedKey is the line for authorized_keys, and empty for the zero Key. It
// allows commands through the relay, and no forwarding or terminal.
func (k Key) AuthorizedKey() (string, error) {
	if k.id == uuid.Nil {
		return "", nil
	}
	key, err := k.publicKey()
	if err != nil {
		return "", err
	}
	return `restrict,from="127.0.0.0/8,::1" ` + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) + " owlmux", nil
}

// Signer decrypts a key. It is nil for the zero Key.
func (c *Catalog) Signer(key Key) (ssh.Signer, error) {
	if key.id == uuid.Nil {
		return nil, nil
	}
	seed, err := c.keys.Open(key.sealed, key.id[:])
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt credential %s: %w", key.id, err)
	}
	return ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed))
}
