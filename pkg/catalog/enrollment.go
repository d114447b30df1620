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
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const tokenLifetime = 15 * time.Minute

// Invitation is what it takes to enroll a Machine. The token is never shown again.
type Invitation struct {
	ID    uuid.UUID    `json:"id"`
	Name  string       `json:"name"`
	Token tunnel.Token `json:"token"`
	// AuthorizedKey is empty for a proxy-only Machine.
	AuthorizedKey string    `json:"authorized_key"`
	ExpiresAt     time.Time `json:"expires_at"`
	// Command is the line to paste on the Machine, and ManualCommand the one for a relay that is there already. The API sets both.
	Command       string `json:"command,omitempty"`
	ManualCommand string `json:"manual_command,omitempty"`
	// Disabled says that the token works only once the Machine is enabled.
	Disabled bool `json:"disabled,omitempty"`
	// PendingOn is as in [Machine].
	PendingOn string `json:"pending_on,omitempty"`
}

// Add creates a pending Machine.
func (c *Catalog) Add(ctx context.Context, by audit.Actor, spec Spec) (invitation Invitation, err error) {
	if spec, err = spec.clean(); err != nil {
		return invitation, err
	}
	id := uuid.New()
	err = audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		_, err := freeMachineName(ctx, tx, spec.Name, id)
		if err == nil {
			_, err = tx.Exec(ctx, `
				WITH machine AS (
					INSERT INTO machines (id, name, account, tmux_socket, tmux_path, state) VALUES ($1, $2, '', $3, $4, 'pending') RETURNING id)
				INSERT INTO routes (machine_id) SELECT id FROM machine`, id, spec.Name, spec.TmuxSocket, spec.Tmux)
		}
		if err != nil {
			return audit.Entry{}, err
		}
		return invite(ctx, tx, id, spec, "machine.add", &invitation)
	})
	return invitation, err
}

// invite makes a Machine pending, with spec's login and a new token.
func invite(ctx context.Context, tx pgx.Tx, id uuid.UUID, spec Spec, action string, invitation *Invitation) (audit.Entry, error) {
	spec, err := spec.clean()
	var credential Credential
	if err == nil && !spec.ProxyOnly {
		credential, err = credentialOrDefault(ctx, tx, spec.Credential)
	}
	if err != nil {
		return audit.Entry{}, err
	}
	*invitation = Invitation{ID: id, Name: spec.Name, Token: tunnel.NewToken(id), AuthorizedKey: credential.AuthorizedKey}
	err = tx.QueryRow(ctx, `
		UPDATE machines SET state = 'pending', relay_key = NULL, host_key = NULL, token_hash = $2, token_expires_at = now() + $3,
			account = $4, credential_id = $5
		WHERE id = $1 RETURNING token_expires_at, disabled`,
		id, invitation.Token.Hash(), tokenLifetime, spec.User, uuid.NullUUID{UUID: credential.ID, Valid: !spec.ProxyOnly},
	).Scan(&invitation.ExpiresAt, &invitation.Disabled)
	return audit.Entry{
		Action: action, Machine: id, Detail: map[string]any{"user": spec.User, "credential": credential.Name, "proxy_only": spec.ProxyOnly},
	}, err
}

// UseToken spends a token, for good, and returns what it gives access to.
func (c *Catalog) UseToken(ctx context.Context, by audit.Actor, token tunnel.Token) (access Access, err error) {
	// A stranger must not hold up other changes, so a bad token never gets as far as their lock.
	if _, err := checkToken(ctx, c.pool, token); err != nil {
		return access, err
	}
	err = audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		id, err := checkToken(ctx, tx, token)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE machines SET state = 'verifying' WHERE id = $1`, id)
		}
		if err == nil {
			access, err = readAccess(ctx, tx, id)
		}
		return audit.Entry{Action: "machine.token_used", Machine: id}, err
	})
	return access, err
}

func checkToken(ctx context.Context, db querier, token tunnel.Token) (id uuid.UUID, err error) {
	const getAnother = "For a new one, choose New token or Re-enroll on the page, or run `owlmux-server machines reenroll NAME`."
	var (
		state             State
		expired, disabled bool
	)
	err = db.QueryRow(ctx, `SELECT id, state, token_expires_at <= now(), disabled FROM machines WHERE token_hash = $1`,
		token.Hash()).Scan(&id, &state, &expired, &disabled)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		err = problem.New(problem.Unauthenticated,
			"This server does not know that token: it is mistyped, replaced by a newer one, or from another server. Copy it again. %s", getAnother)
	case err != nil:
	case state != Pending:
		err = problem.New(problem.Unauthenticated, "That token has already been used. %s", getAnother)
	case expired:
		err = problem.New(problem.Unauthenticated, "That token has expired; a token lasts %.0f minutes. %s", tokenLifetime.Minutes(), getAnother)
	case disabled:
		err = problem.New(problem.Disabled, "That token's Machine is disabled. Run `owlmux-server machines enable NAME`, and try again: the token is still good.")
	}
	return id, err
}

var errEnrollmentVoid = problem.New(problem.Unauthenticated,
	"The Machine was disabled, re-enrolled or removed meanwhile. Start again with a new token.")

// CheckEnrollment refuses an enrollment that was withdrawn since its token was used.
func (c *Catalog) CheckEnrollment(ctx context.Context, route ownership.Route) error {
	return checkEnrollment(ctx, c.pool, route)
}

func checkEnrollment(ctx context.Context, db querier, route ownership.Route) error {
	err := db.QueryRow(ctx, `SELECT FROM routes WHERE machine_id = $1 AND revision = $2`, route.Machine, route.Revision).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return errEnrollmentVoid
	}
	return err
}

// Activate pins the keys that have just been proved, unless the enrollment was
// withdrawn meanwhile. Repeating it is harmless.
func (c *Catalog) Activate(ctx context.Context, by audit.Actor, route ownership.Route, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
	return audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		err := checkEnrollment(ctx, tx, route)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE machines SET state = 'active', relay_key = $2, host_key = $3 WHERE id = $1`,
				route.Machine, []byte(relayKey), hostKey.Marshal())
		}
		return audit.Entry{Action: "machine.activate", Machine: route.Machine, Detail: map[string]any{"host_key": ssh.FingerprintSHA256(hostKey)}}, err
	})
}
