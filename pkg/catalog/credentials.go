package catalog

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Credential is a [Key] as users see it.
type Credential struct {
	ID            uuid.UUID `json:"id"`
	Name          string    `json:"name"`
	Default       bool      `json:"default"`
	Fingerprint   string    `json:"fingerprint"`
	AuthorizedKey string    `json:"authorized_key"`
	Machines      int       `json:"machines"`
	// ReplacedBy names the replacement while a rotation is under way.
	ReplacedBy string    `json:"replaced_by,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	Key        Key       `json:"-"`
}

// These stand for a credential's number of Machines. What is done for each Machine must not count them all.
const counted, uncounted = `(SELECT count(*) FROM machines WHERE credential_id = c.id)`, `0`

func readCredentials(ctx context.Context, db querier, machines, condition string, args ...any) ([]Credential, error) {
	rows, _ := db.Query(ctx, `
		SELECT c.id, c.name, c.is_default, `+machines+`, coalesce(next.name, ''),
			c.created_at, c.public_key, c.sealed_key
		FROM credentials c LEFT JOIN credentials next ON next.id = c.replaced_by WHERE `+condition+` ORDER BY lower(c.name)`, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Credential, err error) {
		if err := row.Scan(&c.ID, &c.Name, &c.Default, &c.Machines, &c.ReplacedBy, &c.CreatedAt, &c.Key.public, &c.Key.sealed); err != nil {
			return c, err
		}
		c.Key.id = c.ID
		public, err := c.Key.publicKey()
		if err != nil {
			return c, err
		}
		c.Fingerprint = ssh.FingerprintSHA256(public)
		c.AuthorizedKey, err = c.Key.AuthorizedKey()
		return c, err
	})
}

// Credentials lists all credentials by name.
func (c *Catalog) Credentials(ctx context.Context) ([]Credential, error) {
	return readCredentials(ctx, c.pool, counted, "true")
}

// Credential finds a credential by its id, or its name in any case. It does not count its Machines.
func (c *Catalog) Credential(ctx context.Context, nameOrID string) (Credential, error) {
	return findCredential(ctx, c.pool, uncounted, nameOrID)
}

func findCredential(ctx context.Context, db querier, machines, nameOrID string) (_ Credential, err error) {
	var found []Credential
	if nameOrID = strings.TrimSpace(nameOrID); problem.IsText(nameOrID, maxName) {
		id, _ := uuid.Parse(nameOrID)
		found, err = readCredentials(ctx, db, machines, `c.id = $1 OR lower(c.name) = lower($2)`, id, nameOrID)
	}
	if err != nil {
		return Credential{}, err
	}
	if len(found) == 0 {
		return Credential{}, NoCredential(nameOrID)
	}
	return found[0], nil
}

// NoCredential refuses a name that no credential has.
func NoCredential(name string) error {
	return problem.New(problem.NotFound, "There is no credential %.80q. `owlmux-server credentials list` shows them all.", name)
}

// credentialOrDefault takes an empty name for the default.
func credentialOrDefault(ctx context.Context, db querier, nameOrID string) (Credential, error) {
	if nameOrID == "" {
		if err := db.QueryRow(ctx, `SELECT name FROM credentials WHERE is_default`).Scan(&nameOrID); err != nil {
			return Credential{}, err
		}
	}
	return findCredential(ctx, db, uncounted, nameOrID)
}
