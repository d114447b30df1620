package access

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/problem"
)

// root is the Deployment's own key, but for its revision, which a [Store] knows.
var root = Caller{
	Actor: audit.Actor{Name: "api-key", Standing: audit.Standing{Key: uuid.Max}},
	Role:  Admin, Proxy: true, AllMachines: true,
}

// ErrUnknown refuses a secret that is none of the Deployment's, or no longer.
var ErrUnknown = problem.New(problem.Unauthenticated,
	"That API key is not this server's, or it was revoked or replaced. Ask an admin for one. "+
		"The server's own is its OWLMUX_API_KEY, or the file api-key in its data directory.")

var errGone = map[string]error{
	DevicePrefix:  problem.New(problem.Unauthenticated, "This device was signed out, its login has expired, or its key was revoked or replaced. Sign in again."),
	pairingPrefix: problem.New(problem.Unauthenticated, "That code was used or withdrawn, or it has expired. Show a new one."),
	linkPrefix:    problem.New(problem.Unauthenticated, "That link was revoked, has expired or is incomplete. Ask for a new one."),
}

// Store is a Deployment's keys, devices and links. It caches nothing, so a change holds for the very next request on any node.
type Store struct {
	pool     *pgxpool.Pool
	keys     *keyring.Keyring
	root     Caller
	rootHash [sha256.Size]byte
}

// NewStore does not touch the database.
func NewStore(pool *pgxpool.Pool, keys *keyring.Keyring, deploymentKey string) *Store {
	s := &Store{pool, keys, root, sha256.Sum256([]byte(deploymentKey))}
	// Its revision is its fingerprint, so that it no longer stands at a node that outlives its replacement.
	s.root.Revision, _ = strconv.ParseInt(keys.Fingerprint(deploymentKey)[:15], 16, 64)
	return s
}

// AdoptKey ends the devices and links of the Deployment's last key, if this is
// another. Only a node that holds a lease may call it, since any other may be a misfit.
func (s *Store) AdoptKey(ctx context.Context) error {
	row := []byte(root.Name)
	return audit.Change(ctx, s.pool, audit.System, func(tx pgx.Tx) (entry audit.Entry, err error) {
		var sealed []byte
		if err := tx.QueryRow(ctx, `SELECT sealed_api_key FROM deployment FOR UPDATE`).Scan(&sealed); err != nil {
			return entry, err
		}
		if _, err := tx.Exec(ctx, `UPDATE keys SET revision = $2 WHERE id = $1`, root.Key, s.root.Revision); err != nil {
			return entry, err
		}
		if last, _ := s.keys.Open(sealed, row); bytes.Equal(last, s.rootHash[:]) {
			return entry, nil
		}
		if sealed != nil {
			entry = audit.Entry{Action: "key.replace", Subject: root.Name}
		}
		if _, err := tx.Exec(ctx, `UPDATE deployment SET sealed_api_key = $1`, s.keys.Seal(s.rootHash[:], row)); err != nil {
			return entry, err
		}
		_, err = endAllOf(ctx, tx, root.Key, attachments.KeyReplaced)
		return entry, err
	})
}

// IsDeploymentKey needs no database.
func (s *Store) IsDeploymentKey(secret string) bool {
	// Hashes have one length, so the comparison's time tells nothing.
	given := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	return subtle.ConstantTimeCompare(given[:], s.rootHash[:]) == 1
}

// Identify says who holds a secret.
func (s *Store) Identify(ctx context.Context, secret string) (Caller, error) {
	if s.IsDeploymentKey(secret) {
		return s.root, nil
	}
	hash, wellFormed := Hash(secret)
	if !wellFormed {
		return Caller{}, Unknown(secret)
	}
	var (
		c                                     Caller
		shared                                Shared
		kind                                  string
		disabled, expired, lapsed, unrecorded bool
	)
	err := s.pool.QueryRow(ctx, `
		SELECT k.id, k.revision, t.id, k.name, k.role, k.proxy, k.machines IS NULL,
		       (SELECT jsonb_object_agg(id, name) FROM machines WHERE id = ANY (k.machines)), least(k.expires_at, t.expires_at),
		       coalesce(t.kind, ''), coalesce(t.name, ''), t.machine_id, coalesce(m.name, ''),
		       coalesce(t.session, ''), coalesce(t.server, ''), coalesce(t.session_name, ''),
		       k.disabled, coalesce(k.expires_at <= now(), false), coalesce(t.expires_at <= now(), false),
		       coalesce(CASE WHEN t.id IS NULL THEN k.last_used_at ELSE t.last_used_at END < now() - interval '1 minute', true)
		FROM keys k LEFT JOIN tickets t ON t.hash = $1 LEFT JOIN machines m ON m.id = t.machine_id
		WHERE k.id = coalesce((SELECT id FROM keys WHERE hash = $1), (SELECT key_id FROM tickets WHERE hash = $1))`, hash).Scan(
		&c.Key, &c.Revision, &c.Ticket, &c.Name, &c.Role, &c.Proxy, &c.AllMachines, &c.Machines, &c.ExpiresAt,
		&kind, &shared.Name, &shared.Machine, &shared.MachineName, &shared.ID, &shared.Server, &shared.SessionName,
		&disabled, &expired, &lapsed, &unrecorded)
	switch {
	case errors.Is(err, pgx.ErrNoRows), lapsed, kind == linkKind && (disabled || expired):
		return Caller{}, Unknown(secret)
	case err != nil:
		return Caller{}, err
	case disabled:
		return Caller{}, problem.New(problem.Unauthenticated, "The key %q is disabled. Ask an admin to enable it.", c.Name)
	case expired:
		return Caller{}, problem.New(problem.Unauthenticated, "The key %q has expired. Ask an admin to extend it.", c.Name)
	}
	if unrecorded {
		s.noteUse(ctx, c.Standing, kind != linkKind)
	}
	return c.through(kind, shared), nil
}

// through is what is left of a key's caller when a ticket of this kind stands for it.
func (c Caller) through(kind string, ticket Shared) Caller {
	switch kind {
	case deviceKind:
		c.Via = "device " + ticket.Name
	case pairingKind:
		c.Via = "pairing code"
		return Caller{Actor: c.Actor, Role: Newcomer, ExpiresAt: c.ExpiresAt}
	case linkKind:
		c.Via = "link " + ticket.Name
		return Caller{Actor: c.Actor, Role: Guest, ExpiresAt: c.ExpiresAt, Link: &ticket, Machines: map[uuid.UUID]string{ticket.Machine: ticket.MachineName}}
	}
	return c
}

// Unknown is the refusal of a secret that is not, or no longer, valid.
func Unknown(secret string) error {
	for prefix, err := range errGone {
		if strings.HasPrefix(secret, prefix) {
			return err
		}
	}
	return ErrUnknown
}

// noteUse waits for no lock, and may fail: the next request tries again.
func (s *Store) noteUse(ctx context.Context, used audit.Standing, byItsHolder bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, _ = s.pool.Exec(ctx, `
		WITH noted AS (UPDATE keys SET last_used_at = now() WHERE id = (SELECT id FROM keys WHERE id = $1 AND $3 FOR NO KEY UPDATE SKIP LOCKED))
		UPDATE tickets SET last_used_at = now() WHERE id = (SELECT id FROM tickets WHERE id = $2 FOR NO KEY UPDATE SKIP LOCKED)`,
		used.Key, used.Ticket, byItsHolder)
}

// Check returns nil if c is still what it was when it was identified.
func (s *Store) Check(ctx context.Context, c Caller) error {
	if c.Standing == s.root.Standing {
		return nil
	}
	return c.Actor.Check(ctx, s.pool)
}

// CheckWithoutLease refuses the Deployment's key if it has been replaced. Only a
// lease keeps that from happening behind a node's back.
func (s *Store) CheckWithoutLease(ctx context.Context, c Caller) error {
	if c.Standing != s.root.Standing {
		return nil
	}
	err := c.Actor.Check(ctx, s.pool)
	if errors.Is(err, audit.ErrStale) {
		return ErrUnknown
	}
	return err
}

// Hashes returns the [Hash] of every secret that is valid now, but the Deployment's own key.
func (s *Store) Hashes(ctx context.Context) ([][]byte, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH valid AS (SELECT id, hash FROM keys WHERE NOT disabled AND coalesce(expires_at, 'infinity') > now())
		SELECT hash FROM valid WHERE hash IS NOT NULL
		UNION ALL SELECT t.hash FROM tickets t JOIN valid k ON k.id = t.key_id WHERE t.expires_at > now()`)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}
