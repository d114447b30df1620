package catalog

import (
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const tokenLifetime = 15 * time.Minute

// Invitation is what it takes to enroll a Machine. The token is never shown again.
type Invitation struct {
	ID            uuid.UUID    `json:"id"`
	Name          string       `json:"name"`
	Token         tunnel.Token `json:"token"`
	AuthorizedKey string       `json:"authorized_key"`
	ExpiresAt     time.Time    `json:"expires_at"`
	// PendingOn is as in [Machine].
	PendingOn string `json:"pending_on,omitempty"`
}

// Add creates a pending Machine.
func (c *Catalog) Add(ctx context.Context, spec Spec) (invitation Invitation, err error) {
	if spec, err = spec.clean(); err != nil {
		return invitation, err
	}
	id := uuid.New()
	err = c.change(ctx, func(tx pgx.Tx) error {
		added, err := tx.Exec(ctx, `
			WITH machine AS (
				INSERT INTO machines (id, name, account, tmux_socket, tmux_path, state, credential_id)
				VALUES ($1, $2, $3, $4, $5, 'pending', (SELECT id FROM credentials WHERE is_default))
				ON CONFLICT DO NOTHING RETURNING id)
			INSERT INTO routes (machine_id) SELECT id FROM machine`, id, spec.Name, spec.User, spec.TmuxSocket, spec.Tmux)
		if err != nil {
			return err
		}
		if added.RowsAffected() == 0 {
			return problem.New(problem.Conflict, "A Machine named %q exists already. Choose another name, or re-enroll that one for a new token.", spec.Name)
		}
		invitation, err = invite(ctx, tx, id)
		return err
	})
	return invitation, err
}

// Reenroll forgets a Machine's relay and host keys and issues a new token.
func (c *Catalog) Reenroll(ctx context.Context, id uuid.UUID) (invitation Invitation, err error) {
	err = c.change(ctx, func(tx pgx.Tx) error {
		owner, err := ownership.Revise(ctx, tx, id)
		if err == nil {
			invitation, err = invite(ctx, tx, id)
		}
		invitation.PendingOn = owner
		return err
	})
	return invitation, err
}

func invite(ctx context.Context, tx pgx.Tx, id uuid.UUID) (Invitation, error) {
	invitation := Invitation{ID: id, Token: tunnel.NewToken(id)}
	err := tx.QueryRow(ctx, `
		UPDATE machines SET state = 'pending', relay_key = NULL, host_key = NULL, token_hash = $2, token_expires_at = now() + $3
		WHERE id = $1 RETURNING token_expires_at`, id, invitation.Token.Hash(), tokenLifetime).Scan(&invitation.ExpiresAt)
	if err != nil {
		return invitation, err
	}
	access, err := readAccess(ctx, tx, id, Pending)
	if err != nil {
		return invitation, err
	}
	invitation.Name = access.Name
	invitation.AuthorizedKey, err = access.Credential.AuthorizedKey()
	return invitation, err
}

// UseToken spends a token, for good, and returns what it gives access to.
func (c *Catalog) UseToken(ctx context.Context, token tunnel.Token) (access Access, err error) {
	const getAnother = "For a new one, choose Re-enroll on the page or run `owlmux-server machines reenroll NAME`."
	err = c.change(ctx, func(tx pgx.Tx) error {
		var (
			id      uuid.UUID
			state   State
			expired bool
		)
		err := tx.QueryRow(ctx, `SELECT id, state, token_expires_at <= now() FROM machines WHERE token_hash = $1 FOR UPDATE`,
			token.Hash()).Scan(&id, &state, &expired)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return problem.New(problem.Unauthenticated,
				"This server does not know that token: it is mistyped, replaced by a newer one, or from another server. Copy it again. %s", getAnother)
		case err != nil:
			return err
		case state != Pending:
			return problem.New(problem.Unauthenticated, "That token has already been used. %s", getAnother)
		case expired:
			return problem.New(problem.Unauthenticated, "That token has expired; a token lasts %.0f minutes. %s", tokenLifetime.Minutes(), getAnother)
		}
		if _, err := tx.Exec(ctx, `UPDATE machines SET state = 'verifying' WHERE id = $1`, id); err != nil {
			return err
		}
		access, err = readAccess(ctx, tx, id, Verifying)
		return err
	})
	return access, err
}

// Activate pins the keys that a login has just proved, unless the Machine was
// re-enrolled or removed meanwhile. Repeating it is harmless.
func (c *Catalog) Activate(ctx context.Context, route ownership.Route, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
	activated, err := c.pool.Exec(ctx, `
		UPDATE machines SET state = 'active', relay_key = $3, host_key = $4
		WHERE id = (SELECT machine_id FROM routes WHERE machine_id = $1 AND revision = $2 FOR SHARE)`,
		route.Machine, route.Revision, []byte(relayKey), hostKey.Marshal())
	if err == nil && activated.RowsAffected() == 0 {
		err = problem.New(problem.Unauthenticated, "The Machine was re-enrolled or removed meanwhile. Start again with its newest token.")
	}
	return err
}
