package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// A link's lifetime, in seconds.
const (
	usualLink   = 60 * 60
	longestLink = 30 * 24 * usualLink
)

// Link lets anyone who has it watch one session.
type Link struct {
	ID    uuid.UUID `json:"id"`
	KeyID uuid.UUID `json:"-"`
	Key   string    `json:"key"`
	Shared
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Watchers  int       `json:"watchers"`
	// Token is shown once, when it is made.
	Token string `json:"token,omitempty" db:"-"`
}

// AddLink shares a session for some seconds, or with 0 for the usual time.
func (s *Store) AddLink(ctx context.Context, c Caller, shared Shared, seconds int64) (link Link, err error) {
	if shared.Name, err = ticketName(shared.Name, "guest"); err != nil {
		return link, err
	}
	if seconds < 0 || seconds > longestLink {
		return link, problem.New(problem.Invalid, "A link lasts from a second to 30 days. For longer, give that person a viewer's key.")
	}
	lifetime := time.Duration(cmp.Or(seconds, usualLink)) * time.Second
	err = audit.Change(ctx, s.pool, c.Actor, func(tx pgx.Tx) (audit.Entry, error) {
		if err := tx.QueryRow(ctx, `SELECT coalesce(max(name), '') FROM machines WHERE id = $1`, shared.Machine).Scan(&shared.MachineName); err != nil || shared.MachineName == "" {
			return audit.Entry{}, cmp.Or(err, problem.NoMachine(shared.Machine.String()))
		}
		made, err := ticket{kind: linkKind, prefix: linkPrefix, key: c.Key, lifetime: lifetime, Shared: shared}.issue(ctx, tx)
		link = Link{made.id, c.Key, c.Name, shared, made.createdAt, made.expiresAt, 0, made.secret}
		return link.entry("link.add"), err
	})
	return link, err
}

func (l Link) entry(action string) audit.Entry {
	return audit.Entry{Action: action, Machine: l.Machine, Subject: l.Name, Detail: map[string]any{
		"id": l.ID, "key": l.Key, "session": l.Session.ID, "session_name": l.SessionName, "expires_at": l.ExpiresAt,
	}}
}

// Links lists those that the caller oversees.
func (s *Store) Links(ctx context.Context, c Caller) ([]Link, error) { return s.links(ctx, c, nil) }

func (s *Store) links(ctx context.Context, c Caller, only *uuid.UUID) ([]Link, error) {
	filter := c.Overseen()
	filter.ID = only
	rows := filter.Query(ctx, s.pool, `
		SELECT a.id, k.id, k.name, a.name, m.id, m.name, a.session, a.server, a.session_name, a.created_at, a.expires_at,
		       (SELECT count(*) FROM attachments WHERE ticket_id = a.id)
		FROM tickets a JOIN keys k ON k.id = a.key_id JOIN machines m ON m.id = a.machine_id AND a.expires_at > now()`, `a.created_at DESC`)
	links, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Link])
	return slices.DeleteFunc(links, func(l Link) bool { return !c.Oversees(l.KeyID, On(l.Machine)) }), err
}

// RevokeLink ends a link that the caller oversees.
func (s *Store) RevokeLink(ctx context.Context, c Caller, id uuid.UUID) (revoked attachments.Revoked, err error) {
	found, err := s.links(ctx, c, &id)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or[error](err, problem.New(problem.NotFound, "There is no such link, or it has expired. `owlmux-server links list` shows their ids."))
	}
	err = audit.Change(ctx, s.pool, c.Actor, func(tx pgx.Tx) (_ audit.Entry, err error) {
		revoked, err = deleteTickets(ctx, tx, []uuid.UUID{id}, attachments.LinkRevoked)
		return found[0].entry("link.revoke"), err
	})
	return revoked, err
}
