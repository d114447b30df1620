package catalog

import (
	"context"
	"crypto/ed25519"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// State is how far a Machine's enrollment has come.
type State string

// The states, in order.
const (
	Pending   State = "pending"
	Verifying State = "verifying"
	Active    State = "active"
	// Disabled hides any of the others, which enabling brings back.
	Disabled State = "disabled"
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
	// Enrolled says that it is active, or will be when it is enabled.
	Enrolled bool `json:"enrolled"`
	// Credential is a name, and empty if it is proxy-only.
	Credential string `json:"credential"`
	ProxyOnly  bool   `json:"proxy_only"`
	// MaxAttachments is 0 for the Deployment's limit.
	MaxAttachments int64 `json:"max_attachments"`
	// PendingOn names an owner that has yet to confirm that access was withdrawn.
	PendingOn string `json:"pending_on,omitempty"`
	// Moving says that it has just lost its node, or was rebound or enabled, so that its relay is on its way.
	Moving bool `json:"-"`
	// Holder is set while the Machine is online.
	ownership.Holder `json:"-"`
}

const (
	withOwner = `machines m JOIN routes r ON r.machine_id = m.id LEFT JOIN credentials c ON c.id = m.credential_id
		LEFT JOIN withdrawals w ON w.connection = r.connection LEFT JOIN incarnations i ON i.id = r.owner
		LEFT JOIN nodes n ON n.id = i.node_id AND i.expires_at > now()`
	shownColumns = `m.id, m.name, m.account, CASE WHEN m.disabled THEN 'disabled' ELSE m.state END, n.id IS NOT NULL, coalesce(n.name, ''), r.epoch,
		m.state = 'active', coalesce(c.name, ''), c.id IS NULL, m.max_attachments,
		coalesce(CASE WHEN w.connection IS NOT NULL THEN n.name END, '')`
	machineColumns = shownColumns + `,
		greatest(CASE WHEN n.id IS NULL THEN i.expires_at END, r.vacated_at, '-infinity') > now() - interval '5 s',
		i.id, coalesce(n.peer_address, ''), coalesce(i.expires_at - now(), '0')`
)

// Machines lists by name those in scope, or with nil all. It leaves out what users are not shown.
func (c *Catalog) Machines(ctx context.Context, scope []uuid.UUID) ([]Machine, error) {
	// It is planned for each scope.
	rows, _ := c.pool.Query(ctx, `SELECT `+shownColumns+` FROM `+withOwner+` WHERE $1::uuid[] IS NULL OR m.id = ANY ($1) ORDER BY lower(m.name)`,
		pgx.QueryExecModeCacheDescribe, scope)
	var m Machine
	machines := []Machine{}
	// Plain types spare pgx its reflection, and the id a trip through text.
	_, err := pgx.ForEachRow(rows, []any{
		(*[16]byte)(&m.ID), &m.Name, &m.User, (*string)(&m.State), &m.Online, &m.Owner, &m.Epoch,
		&m.Enrolled, &m.Credential, &m.ProxyOnly, &m.MaxAttachments, &m.PendingOn,
	}, func() error {
		machines = append(machines, m)
		return nil
	})
	return machines, err
}

// Machine finds a Machine by its id, or its name in any case.
func (c *Catalog) Machine(ctx context.Context, nameOrID string) (Machine, error) {
	return findMachine(ctx, c.pool, nameOrID)
}

func findMachine(ctx context.Context, db querier, nameOrID string) (Machine, error) {
	nameOrID = strings.TrimSpace(nameOrID)
	if !problem.IsText(nameOrID, maxName) {
		return Machine{}, problem.NoMachine(nameOrID)
	}
	id, _ := uuid.Parse(nameOrID)
	rows, _ := db.Query(ctx, `SELECT `+machineColumns+` FROM `+withOwner+` WHERE m.id = $1 OR lower(m.name) = lower($2)`, id, nameOrID)
	machine, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Machine])
	if errors.Is(err, pgx.ErrNoRows) {
		err = problem.NoMachine(nameOrID)
	}
	return machine, err
}

// Access is all that it takes to reach a Machine, as of one revision.
type Access struct {
	ownership.Route
	Spec
	Disabled bool
	Key      Key
	// These are set once the Machine has enrolled.
	RelayKey ed25519.PublicKey
	HostKey  []byte

	state State
}

// Access returns a Machine's access, and for any other id one without keys.
func (c *Catalog) Access(ctx context.Context, id uuid.UUID) (Access, error) {
	access, err := readAccess(ctx, c.pool, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return Access{}, nil
	}
	return access, err
}

func readAccess(ctx context.Context, db querier, id uuid.UUID) (a Access, err error) {
	a.Machine = id
	var key uuid.NullUUID
	err = db.QueryRow(ctx, `
		SELECT r.revision, m.name, m.account, m.tmux_socket, m.tmux_path, m.state, m.disabled, m.relay_key, m.host_key,
			coalesce(c.name, ''), c.id, c.public_key, c.sealed_key
		FROM machines m JOIN routes r ON r.machine_id = m.id LEFT JOIN credentials c ON c.id = m.credential_id WHERE m.id = $1`, id).Scan(
		&a.Revision, &a.Name, &a.User, &a.TmuxSocket, &a.Tmux, &a.state, &a.Disabled, (*[]byte)(&a.RelayKey), &a.HostKey,
		&a.Credential, &key, &a.Key.public, &a.Key.sealed)
	a.Key.id, a.ProxyOnly = key.UUID, !key.Valid
	return a, err
}

// changeMachine stores what do does to a Machine. No other change comes between its reading and do.
func (c *Catalog) changeMachine(ctx context.Context, by audit.Actor, id uuid.UUID, do func(pgx.Tx, Access) (audit.Entry, error)) error {
	return audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		old, err := readAccess(ctx, tx, id)
		if errors.Is(err, pgx.ErrNoRows) {
			err = problem.New(problem.NotFound, "That Machine has just been removed.")
		}
		if err != nil {
			return audit.Entry{}, err
		}
		entry, err := do(tx, old)
		entry.Machine, entry.MachineName = id, old.Name
		return entry, err
	})
}

// Edit is a change that disturbs no attachment. What is left out stays as it is.
type Edit struct {
	Name           *string `json:"name,omitempty"`
	MaxAttachments *int64  `json:"max_attachments,omitempty"`
}

// Edit renames a Machine, or limits the attachments that may be opened from now on.
func (c *Catalog) Edit(ctx context.Context, by audit.Actor, nameOrID string, edit Edit) (machine Machine, err error) {
	err = audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (_ audit.Entry, err error) {
		if machine, err = findMachine(ctx, tx, nameOrID); err != nil {
			return audit.Entry{}, err
		}
		detail := map[string]any{}
		entry := audit.Entry{Machine: machine.ID, Detail: detail}
		if limit := edit.MaxAttachments; limit != nil && *limit != machine.MaxAttachments {
			if err := attachments.CheckCount("max_attachments", limit, 0); err != nil {
				return entry, err
			}
			entry.Action, detail["max_attachments"], machine.MaxAttachments = "machine.limit", *limit, *limit
		}
		if edit.Name != nil && strings.TrimSpace(*edit.Name) != machine.Name {
			entry.Action, detail["old_name"] = "machine.rename", machine.Name
			if machine.Name, err = freeMachineName(ctx, tx, *edit.Name, machine.ID); err != nil {
				return entry, err
			}
		}
		_, err = tx.Exec(ctx, `UPDATE machines SET name = $2, max_attachments = $3 WHERE id = $1`, machine.ID, machine.Name, machine.MaxAttachments)
		return entry, err
	})
	return machine, err
}

func freeMachineName(ctx context.Context, tx pgx.Tx, name string, owner uuid.UUID) (string, error) {
	name, err := cleanName("Machine", name)
	if err != nil {
		return "", err
	}
	var taken bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM machines WHERE lower(name) = lower($1) AND id <> $2)`, name, owner).Scan(&taken)
	if taken {
		err = problem.New(problem.Conflict, "A Machine named %q exists already. Choose another name, or re-enroll that one for a new token.", name)
	}
	return name, err
}

// Enable undoes [Disabling].
func (c *Catalog) Enable(ctx context.Context, by audit.Actor, nameOrID string) error {
	return audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (audit.Entry, error) {
		machine, err := findMachine(ctx, tx, nameOrID)
		if err != nil || machine.State != Disabled {
			return audit.Entry{}, err
		}
		if err = ownership.Expect(ctx, tx, machine.ID); err == nil {
			_, err = tx.Exec(ctx, `UPDATE machines SET disabled = false WHERE id = $1`, machine.ID)
		}
		return audit.Entry{Action: "machine.enable", Machine: machine.ID}, err
	})
}
