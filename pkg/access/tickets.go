package access

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
)

// A ticket is a secret that stands for a key, or for a part of what it may do.
const (
	pairingKind = "pairing"
	deviceKind  = "device"
	linkKind    = "link"

	// maxTickets is for each kind, and each key.
	maxTickets = 1000
)

type ticket struct {
	kind, prefix string
	key          uuid.UUID
	lifetime     time.Duration
	inviter      *uuid.UUID
	Shared
}

// issued is a new ticket.
type issued struct {
	id                   uuid.UUID
	secret               string
	createdAt, expiresAt time.Time
}

func (t ticket) issue(ctx context.Context, tx pgx.Tx) (issued, error) {
	var held int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM tickets WHERE key_id = $1 AND kind = $2 AND expires_at > now()`, t.key, t.kind).Scan(&held); err != nil {
		return issued{}, err
	}
	if held >= maxTickets {
		return issued{}, problem.New(problem.TooLarge, "A key can have %d %ss. End some first, or wait until they expire.", maxTickets, t.kind)
	}
	secret, hash := newSecret(t.prefix)
	made := issued{id: uuid.New(), secret: secret}
	err := tx.QueryRow(ctx, `
		INSERT INTO tickets (id, kind, key_id, hash, name, expires_at, inviter, machine_id, session, server, session_name)
		VALUES ($1, $2, $3, $4, $5, now() + $6, $7, $8, $9, $10, $11) RETURNING created_at, expires_at`,
		made.id, t.kind, t.key, hash, t.Name, t.lifetime, t.inviter, uuid.NullUUID{UUID: t.Machine, Valid: t.kind == linkKind},
		t.ID, t.Server, t.SessionName).Scan(&made.createdAt, &made.expiresAt)
	return made, err
}

func ticketName(given, usual string) (string, error) {
	name := cmp.Or(strings.TrimSpace(given), usual)
	if !problem.IsText(name, maxName) {
		return "", problem.New(problem.Invalid, "The name takes up to %d characters, and no control characters.", maxName)
	}
	return name, nil
}

// deleteTickets locks their keys first, so that no attachment of theirs is opening.
func deleteTickets(ctx context.Context, tx pgx.Tx, ids []uuid.UUID, why attachments.Ending) (attachments.Revoked, error) {
	_, err := tx.Exec(ctx, `SELECT FROM keys WHERE id IN (SELECT key_id FROM tickets WHERE id = ANY ($1)) FOR NO KEY UPDATE`, ids)
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM tickets WHERE id = ANY ($1)`, ids)
	}
	if err != nil {
		return nil, err
	}
	return attachments.RevokeTickets(ctx, tx, ids, why)
}

// Prune forgets tickets that have expired, once their attachments have ended for that reason.
func Prune(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `
		DELETE FROM tickets WHERE id IN (SELECT id FROM tickets t
			WHERE expires_at < now() - interval '1 minute' AND NOT EXISTS (SELECT FROM attachments WHERE ticket_id = t.id) FOR UPDATE SKIP LOCKED)`)
	return err
}
