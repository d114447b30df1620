package catalog

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	maxCredentials  = 1000
	firstCredential = "default"
)

// CredentialSpec is what a user says about a credential. Nothing in it is needed.
type CredentialSpec struct {
	Name    *string `json:"name,omitempty"`
	Default *bool   `json:"default,omitempty"`
}

// AddCredential generates a credential. Making it the default leaves every Machine as it is.
func (c *Catalog) AddCredential(ctx context.Context, by audit.Actor, spec CredentialSpec) (added Credential, err error) {
	err = audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (_ audit.Entry, err error) {
		added, err = c.generate(ctx, tx, spec.Name, firstCredential, spec.Default != nil && *spec.Default)
		return audit.Entry{
			Action: "credential.add", Subject: added.Name, Detail: map[string]any{"fingerprint": added.Fingerprint, "default": added.Default},
		}, err
	})
	return added, err
}

// generate names the credential after namesake unless a name is given.
func (c *Catalog) generate(ctx context.Context, tx pgx.Tx, given *string, namesake string, isDefault bool) (_ Credential, err error) {
	var count int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM credentials`).Scan(&count); err != nil {
		return Credential{}, err
	}
	if count >= maxCredentials {
		return Credential{}, problem.New(problem.TooLarge, "A Deployment can have %d credentials. Retire some that no Machine uses.", maxCredentials)
	}
	id := uuid.New()
	var name string
	if given != nil && strings.TrimSpace(*given) != "" {
		name, err = freeCredentialName(ctx, tx, *given, id)
	} else {
		name, err = nextCredentialName(ctx, tx, namesake)
	}
	if err != nil {
		return Credential{}, err
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return Credential{}, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO credentials (id, name, is_default, public_key, sealed_key) VALUES ($1, $2, false, $3, $4)`,
		id, name, []byte(public), c.keys.Seal(private.Seed(), id[:]))
	if err == nil && isDefault {
		err = makeDefault(ctx, tx, id)
	}
	if err != nil {
		return Credential{}, err
	}
	return findCredential(ctx, tx, counted, id.String())
}

func freeCredentialName(ctx context.Context, tx pgx.Tx, name string, owner uuid.UUID) (string, error) {
	name, err := cleanName("credential", name)
	if err != nil {
		return "", err
	}
	other, err := findCredential(ctx, tx, counted, name)
	switch {
	case problem.Is(err, problem.NotFound), other.ID == owner:
		return name, nil
	case err != nil:
		return "", err
	}
	return "", problem.New(problem.Conflict, "A credential named %q exists already. Choose another name.", other.Name)
}

var numbered = regexp.MustCompile(`^(.+?)(?:-([0-9]{1,8}))?$`)

// nextCredentialName counts on from "work" or "work-2" to a name past all of that kind.
func nextCredentialName(ctx context.Context, tx pgx.Tx, namesake string) (string, error) {
	stem := fmt.Sprintf("%.*s", maxName-10, numbered.FindStringSubmatch(namesake)[1])
	var number int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(max(substr(name, length($1) + 2)::bigint), 1) + 1 FROM credentials
		WHERE starts_with(lower(name), lower($1) || '-') AND substr(name, length($1) + 2) ~ '^[0-9]{1,8}$'`, stem).Scan(&number)
	if err != nil {
		return "", err
	}
	return freeCredentialName(ctx, tx, fmt.Sprintf("%s-%d", stem, number), uuid.New())
}

// makeDefault takes two statements, since the index that allows one default is checked row by row.
func makeDefault(ctx context.Context, tx pgx.Tx, id uuid.UUID) error {
	_, cleared := tx.Exec(ctx, `UPDATE credentials SET is_default = false WHERE is_default`)
	_, set := tx.Exec(ctx, `UPDATE credentials SET is_default = true WHERE id = $1`, id)
	return errors.Join(cleared, set)
}

// changeCredential stores what do does to a credential, and returns the one that do names.
func (c *Catalog) changeCredential(ctx context.Context, by audit.Actor, nameOrID string,
	do func(pgx.Tx, Credential) (uuid.UUID, audit.Entry, error),
) (result Credential, err error) {
	err = audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		old, err := findCredential(ctx, tx, counted, nameOrID)
		if err != nil {
			return audit.Entry{}, err
		}
		id, entry, err := do(tx, old)
		if err == nil {
			result, err = findCredential(ctx, tx, counted, id.String())
		}
		return entry, err
	})
	return result, err
}

// EditCredential renames a credential, or makes it the default for new Machines.
func (c *Catalog) EditCredential(ctx context.Context, by audit.Actor, nameOrID string, spec CredentialSpec) (Credential, error) {
	return c.changeCredential(ctx, by, nameOrID, func(tx pgx.Tx, old Credential) (_ uuid.UUID, entry audit.Entry, err error) {
		detail := map[string]any{}
		entry = audit.Entry{Subject: old.Name, Detail: detail}
		if spec.Default != nil && *spec.Default != old.Default {
			if old.Default {
				return old.ID, entry, problem.New(problem.Invalid, "One credential is always the default. Make another the default instead.")
			}
			entry.Action, detail["default"] = "credential.default", true
			err = makeDefault(ctx, tx, old.ID)
		}
		if err == nil && spec.Name != nil && strings.TrimSpace(*spec.Name) != old.Name {
			entry.Action, detail["old_name"] = "credential.rename", old.Name
			if entry.Subject, err = freeCredentialName(ctx, tx, *spec.Name, old.ID); err == nil {
				_, err = tx.Exec(ctx, `UPDATE credentials SET name = $2 WHERE id = $1`, old.ID, entry.Subject)
			}
		}
		return old.ID, entry, err
	})
}

// RotateCredential returns a credential's replacement, which it generates only
// once, and hands the default on to it. Machines move by being rebound.
func (c *Catalog) RotateCredential(ctx context.Context, by audit.Actor, nameOrID string, newName *string) (Credential, error) {
	return c.changeCredential(ctx, by, nameOrID, func(tx pgx.Tx, old Credential) (uuid.UUID, audit.Entry, error) {
		next, err := c.replacement(ctx, tx, old, newName)
		if err != nil || old.ReplacedBy != "" && !old.Default {
			return next.ID, audit.Entry{}, err
		}
		if old.Default {
			err = makeDefault(ctx, tx, next.ID)
		}
		return next.ID, audit.Entry{
			Action: "credential.rotate", Subject: old.Name,
			Detail: map[string]any{"replacement": next.Name, "fingerprint": next.Fingerprint, "default": old.Default},
		}, err
	})
}

func (c *Catalog) replacement(ctx context.Context, tx pgx.Tx, old Credential, name *string) (Credential, error) {
	if old.ReplacedBy != "" {
		return findCredential(ctx, tx, counted, old.ReplacedBy)
	}
	next, err := c.generate(ctx, tx, name, old.Name, false)
	if err == nil {
		// An unfinished rotation to the old one must not move Machines onto a key that is on its way out.
		_, err = tx.Exec(ctx, `UPDATE credentials SET replaced_by = $2 WHERE $1 IN (id, replaced_by)`, old.ID, next.ID)
	}
	return next, err
}

// RetireCredential destroys a credential that is neither used nor the default.
func (c *Catalog) RetireCredential(ctx context.Context, by audit.Actor, nameOrID string) error {
	return audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		old, err := findCredential(ctx, tx, counted, nameOrID)
		switch {
		case err != nil:
		case old.Default:
			err = problem.New(problem.Conflict, "%q is the default credential. Make another the default first, or rotate it.", old.Name)
		case old.Machines > 0:
			err = problem.New(problem.Conflict,
				"%q is in use by %d of the Machines that `owlmux-server machines list` shows. Rebind them, re-enroll them with another credential, or remove them.",
				old.Name, old.Machines)
		default:
			_, err = tx.Exec(ctx, `DELETE FROM credentials WHERE id = $1`, old.ID)
		}
		return audit.Entry{Action: "credential.retire", Subject: old.Name, Detail: map[string]any{"fingerprint": old.Fingerprint}}, err
	})
}
