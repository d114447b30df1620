package catalog

import (
	"context"
	"crypto/ed25519"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/problem"
)

// State is how far a Machine's enrollment has come.
type State string

// The states, in order.
const (
	Pending   State = "pending"
	Verifying State = "verifying"
	Active    State = "active"
)

// Machine is a Machine as users see it.
type Machine struct {
	ID     uuid.UUID `json:"id"`
	Name   string    `json:"name"`
	User   string    `json:"user"`
	State  State     `json:"state"`
	Online bool      `json:"online"`
	Owner  string    `json:"owner"`
	Epoch  int64     `json:"epoch"`
	// PendingOn names an owner that has yet to confirm that access was withdrawn.
	PendingOn string `json:"pending_on,omitempty"`
	// Moving says that it has just lost its node, so that its relay is on the way to another.
	Moving bool `json:"-"`
	// Holder is set while the Machine is online.
	ownership.Holder `json:"-"`
}

const (
	withOwner = `machines m JOIN routes r ON r.machine_id = m.id
		LEFT JOIN incarnations i ON i.id = r.owner
		LEFT JOIN nodes n ON n.id = i.node_id AND i.expires_at > now()`
	machineColumns = `m.id, m.name, m.account, m.state, n.id IS NOT NULL, coalesce(n.name, ''), r.epoch,
		coalesce((SELECT n.name FROM withdrawals WHERE connection = r.connection), ''),
		n.id IS NULL AND coalesce(i.expires_at, r.vacated_at, '-infinity') > now() - interval '5 s',
		i.id, coalesce(n.peer_address, ''), coalesce(i.expires_at - now(), '0')`
)

// Machines lists all Machines by name.
func (c *Catalog) Machines(ctx context.Context) ([]Machine, error) {
	rows, _ := c.pool.Query(ctx, `SELECT `+machineColumns+` FROM `+withOwner+` ORDER BY lower(m.name)`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Machine])
}

// Machine finds a Machine by its id, or its name in any case.
func (c *Catalog) Machine(ctx context.Context, nameOrID string) (Machine, error) {
	nameOrID = strings.TrimSpace(nameOrID)
	if !isText(nameOrID, maxName) {
		return Machine{}, notFound(nameOrID)
	}
	id, _ := uuid.Parse(nameOrID)
	rows, _ := c.pool.Query(ctx, `SELECT `+machineColumns+` FROM `+withOwner+` WHERE m.id = $1 OR lower(m.name) = lower($2)`, id, nameOrID)
	machine, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Machine])
	if errors.Is(err, pgx.ErrNoRows) {
		err = notFound(nameOrID)
	}
	return machine, err
}

func notFound(name string) error {
	return problem.New(problem.NotFound, "There is no Machine %.80q. `owlmux-server machines list` shows them all.", name)
}

// Access is all that it takes to reach a Machine, as of one revision.
type Access struct {
	ownership.Route
	Spec
	Credential Credential
	// The keys are set once the Machine is active.
	RelayKey ed25519.PublicKey
	HostKey  []byte
}

// ActiveAccess returns an active Machine's access, and for any other id one without keys.
func (c *Catalog) ActiveAccess(ctx context.Context, id uuid.UUID) (Access, error) {
	access, err := readAccess(ctx, c.pool, id, Active)
	if errors.Is(err, pgx.ErrNoRows) {
		return Access{}, nil
	}
	return access, err
}

type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func readAccess(ctx context.Context, db querier, id uuid.UUID, state State) (a Access, err error) {
	a.Machine = id
	err = db.QueryRow(ctx, `
		SELECT r.revision, m.name, m.account, m.tmux_socket, m.tmux_path, m.relay_key, m.host_key, c.id, c.public_key, c.sealed_key
		FROM machines m JOIN routes r ON r.machine_id = m.id JOIN credentials c ON c.id = m.credential_id
		WHERE m.id = $1 AND m.state = $2`, id, state).Scan(
		&a.Revision, &a.Name, &a.User, &a.TmuxSocket, &a.Tmux, (*[]byte)(&a.RelayKey), &a.HostKey,
		&a.Credential.id, &a.Credential.public, &a.Credential.sealed)
	return a, err
}

// Remove deletes a Machine, and names the node that had its claim.
func (c *Catalog) Remove(ctx context.Context, id uuid.UUID) (owner string, err error) {
	err = c.change(ctx, func(tx pgx.Tx) (err error) {
		if owner, err = ownership.Revise(ctx, tx, id); err == nil {
			_, err = tx.Exec(ctx, `DELETE FROM machines WHERE id = $1`, id)
		}
		return err
	})
	return owner, err
}
