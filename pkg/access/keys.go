package access

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const maxKeys = 10_000

// Key is a named key as admins see it.
type Key struct {
	ID    uuid.UUID `json:"id"`
	Name  string    `json:"name"`
	Role  Role      `json:"role"`
	Proxy bool      `json:"proxy"`
	// Machines is nil for all.
	Machines []string `json:"machines"`
	// State is "active", "disabled" or "expired".
	State          string     `json:"state"`
	ExpiresAt      *time.Time `json:"expires_at"`
	CreatedAt      time.Time  `json:"created_at"`
	LastUsedAt     *time.Time `json:"last_used_at"`
	MaxAttachments int64      `json:"max_attachments"`
	IdleTimeout    int64      `json:"idle_timeout"`
	MaxDuration    int64      `json:"max_duration"`
	// Scope is the ids of Machines, with those of any that were removed.
	Scope []uuid.UUID `json:"-"`
	// Secret is shown once, when it is made.
	Secret string `json:"key,omitempty" db:"-"`
	// PendingOn names a node that has yet to end what a change took away.
	PendingOn string `json:"pending_on,omitempty" db:"-"`
}

const namedKeys = `
	SELECT id, name, role, proxy,
	       CASE WHEN machines IS NOT NULL THEN ARRAY(SELECT m.name FROM machines m WHERE m.id = ANY (k.machines) ORDER BY lower(m.name)) END,
	       CASE WHEN disabled THEN 'disabled' WHEN expires_at <= now() THEN 'expired' ELSE 'active' END,
	       expires_at, created_at, last_used_at, max_attachments, idle_timeout, max_duration, machines
	FROM keys k WHERE hash IS NOT NULL`

// Keys lists the named keys.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	rows, _ := s.pool.Query(ctx, namedKeys+` ORDER BY lower(name)`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Key])
}

// lockKey finds a named key by its id, or its name in any case. No attachment of its opens until tx ends.
func lockKey(ctx context.Context, tx pgx.Tx, nameOrID string) (Key, error) {
	nameOrID = strings.TrimSpace(nameOrID)
	missing := problem.New(problem.NotFound, "There is no key %.80q. `owlmux-server keys list` shows them all.", nameOrID)
	if strings.EqualFold(nameOrID, root.Name) {
		return Key{}, problem.New(problem.Invalid, "%q is the Deployment's own key. To replace it, restart every node with another OWLMUX_API_KEY.", root.Name)
	}
	if !problem.IsText(nameOrID, maxName) {
		return Key{}, missing
	}
	id, _ := uuid.Parse(nameOrID)
	rows, _ := tx.Query(ctx, namedKeys+` AND (id = $1 OR lower(name) = lower($2)) FOR NO KEY UPDATE`, id, nameOrID)
	key, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Key])
	if errors.Is(err, pgx.ErrNoRows) {
		err = missing
	}
	return key, err
}

// AddKey makes a key, and returns it with its secret.
func (s *Store) AddKey(ctx context.Context, by audit.Actor, spec KeySpec) (key Key, err error) {
	if spec.Name == nil || spec.Role == nil {
		return key, problem.New(problem.Invalid, "A key needs a name, and a role: viewer, operator or admin.")
	}
	if spec, err = spec.clean(); err != nil {
		return key, err
	}
	id := uuid.New()
	secret, hash := newSecret(keyPrefix)
	err = audit.Change(ctx, s.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		added, err := tx.Exec(ctx, `INSERT INTO keys (id, name, hash, role) SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM keys) <= $5`,
			id, id.String(), hash, Viewer, maxKeys)
		if err == nil && added.RowsAffected() == 0 {
			err = problem.New(problem.TooLarge, "A Deployment can have %d keys. Revoke some first.", maxKeys)
		}
		if err == nil {
			key, err = apply(ctx, tx, id, spec)
		}
		return audit.Entry{Action: "key.add", Subject: key.Name, Detail: key.since(Key{Machines: []string{}, State: "active"}, "name")}, err
	})
	key.Secret = secret
	return key, err
}

// ChangeKey changes a key, and marks the attachments that it may no longer have.
func (s *Store) ChangeKey(ctx context.Context, by audit.Actor, nameOrID string, spec KeySpec) (key Key, revoked attachments.Revoked, err error) {
	if spec, err = spec.clean(); err != nil {
		return key, nil, err
	}
	err = audit.Change(ctx, s.pool, by, func(tx pgx.Tx) (entry audit.Entry, err error) {
		old, err := lockKey(ctx, tx, nameOrID)
		if err == nil {
			key, err = apply(ctx, tx, old.ID, spec)
		}
		if err == nil {
			revoked, err = narrow(ctx, tx, old, key)
		}
		changes := key.since(old)
		entry = audit.Entry{Action: "key.change", Subject: old.Name, Detail: changes}
		switch wasOff, isOff := old.State == "disabled", key.State == "disabled"; {
		case len(changes) == 0:
			entry.Action = ""
		case isOff && !wasOff:
			entry.Action = "key.disable"
		case wasOff && !isOff:
			entry.Action = "key.enable"
		}
		return entry, err
	})
	return key, revoked, err
}

// ReplaceKey gives a key a new secret, and ends all that came from the old one.
func (s *Store) ReplaceKey(ctx context.Context, by audit.Actor, nameOrID string) (key Key, revoked attachments.Revoked, err error) {
	secret, hash := newSecret(keyPrefix)
	key, revoked, err = s.retire(ctx, by, nameOrID, "key.replace", attachments.KeyReplaced,
		`UPDATE keys SET hash = $2, revision = revision + 1 WHERE id = $1`, hash)
	key.Secret = secret
	return key, revoked, err
}

// RevokeKey deletes a key, and ends all that came from it.
func (s *Store) RevokeKey(ctx context.Context, by audit.Actor, nameOrID string) (attachments.Revoked, error) {
	_, revoked, err := s.retire(ctx, by, nameOrID, "key.revoke", attachments.KeyRevoked, `DELETE FROM keys WHERE id = $1`)
	return revoked, err
}

// retire ends a key's secret with a statement whose first argument is the key's id.
func (s *Store) retire(ctx context.Context, by audit.Actor, nameOrID, action string, why attachments.Ending, statement string, args ...any) (key Key, revoked attachments.Revoked, err error) {
	err = audit.Change(ctx, s.pool, by, func(tx pgx.Tx) (_ audit.Entry, err error) {
		if key, err = lockKey(ctx, tx, nameOrID); err == nil {
			revoked, err = endAllOf(ctx, tx, key.ID, why)
		}
		if err == nil {
			_, err = tx.Exec(ctx, statement, append([]any{key.ID}, args...)...)
		}
		return audit.Entry{Action: action, Subject: key.Name}, err
	})
	return key, revoked, err
}

func endAllOf(ctx context.Context, tx pgx.Tx, key uuid.UUID, why attachments.Ending) (attachments.Revoked, error) {
	if _, err := tx.Exec(ctx, `DELETE FROM tickets WHERE key_id = $1`, key); err != nil {
		return nil, err
	}
	return attachments.RevokeKey(ctx, tx, key, why)
}

// apply stores a clean spec, and returns the key as it is then.
func apply(ctx context.Context, tx pgx.Tx, id uuid.UUID, spec KeySpec) (Key, error) {
	scope, err := findMachines(ctx, tx, spec.Machines)
	if err != nil {
		return Key{}, err
	}
	changed, err := tx.Exec(ctx, `
		UPDATE keys SET revision = revision + 1, name = coalesce($2, name), role = coalesce($3, role), proxy = coalesce($4, proxy),
			machines = CASE WHEN $5::boolean IS NOT TRUE THEN coalesce($6, machines) END, disabled = coalesce($7, disabled),
			expires_at = CASE WHEN $8::bigint IS NULL THEN expires_at ELSE now() + nullif($8, 0) * interval '1 s' END,
			max_attachments = coalesce($9, max_attachments), idle_timeout = coalesce($10, idle_timeout), max_duration = coalesce($11, max_duration)
		WHERE id = $1 AND NOT EXISTS (SELECT FROM keys WHERE lower(name) = lower($2) AND id <> $1)`,
		id, spec.Name, spec.Role, spec.Proxy, spec.AllMachines, scope, spec.Disabled, spec.ExpiresIn, spec.MaxAttachments, spec.IdleTimeout, spec.MaxDuration)
	if err != nil {
		return Key{}, err
	}
	if changed.RowsAffected() == 0 {
		return Key{}, problem.New(problem.Conflict, "A key named %q exists already. Choose another name, or replace that key for a new secret.", *spec.Name)
	}
	return lockKey(ctx, tx, id.String())
}

func findMachines(ctx context.Context, tx pgx.Tx, namesOrIDs []string) (scope []uuid.UUID, err error) {
	var names []string
	var ids []uuid.UUID
	for _, name := range namesOrIDs {
		if name = strings.TrimSpace(name); !problem.IsText(name, maxName) {
			return nil, problem.NoMachine(name)
		}
		id, _ := uuid.Parse(name)
		names, ids = append(names, name), append(ids, id)
	}
	var name string
	var found uuid.NullUUID
	rows, _ := tx.Query(ctx, `
		SELECT given.name, (SELECT m.id FROM machines m WHERE m.id = given.id OR lower(m.name) = lower(given.name))
		FROM unnest($1::text[], $2::uuid[]) AS given (name, id)`, names, ids)
	_, err = pgx.ForEachRow(rows, []any{&name, &found}, func() error {
		if !found.Valid {
			return problem.NoMachine(name)
		}
		scope = append(scope, found.UUID)
		return nil
	})
	return scope, err
}

// since describes, for the audit, how k differs from old.
func (k Key) since(old Key, except ...string) map[string]any {
	describe := func(k Key) map[string]any {
		described := map[string]any{
			"name": k.Name, "role": k.Role, "proxy": k.Proxy, "machines": k.Machines, "state": k.State, "expires_at": k.ExpiresAt,
			"max_attachments": k.MaxAttachments, "idle_timeout": k.IdleTimeout, "max_duration": k.MaxDuration,
		}
		if k.Machines == nil {
			described["machines"] = "all"
		}
		return described
	}
	changes := describe(k)
	for field, was := range describe(old) {
		if slices.Contains(except, field) || reflect.DeepEqual(was, changes[field]) {
			delete(changes, field)
		}
	}
	return changes
}
