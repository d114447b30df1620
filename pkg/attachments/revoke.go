package attachments

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/audit"
)

// Revoked is the attachments that a change has marked, for their nodes to end.
type Revoked []uuid.UUID

// RevokeMachine marks a Machine's attachments. tx must have locked its route.
func RevokeMachine(ctx context.Context, tx pgx.Tx, machine uuid.UUID, why Ending) (Revoked, error) {
	return revoke(ctx, tx, why, `machine_id = $2`, machine)
}

// RevokeKey marks a key's attachments, with those of its devices and links. tx must have locked the key.
func RevokeKey(ctx context.Context, tx pgx.Tx, key uuid.UUID, why Ending) (Revoked, error) {
	return revoke(ctx, tx, why, `key_id = $2`, key)
}

// RevokeTickets marks the attachments of devices or links. tx must have locked their key.
func RevokeTickets(ctx context.Context, tx pgx.Tx, tickets []uuid.UUID, why Ending) (Revoked, error) {
	return revoke(ctx, tx, why, `ticket_id = ANY ($2)`, tickets)
}

// Revoke marks these attachments.
func Revoke(ctx context.Context, tx pgx.Tx, ids []uuid.UUID, why Ending) (Revoked, error) {
	return revoke(ctx, tx, why, `id = ANY ($2)`, ids)
}

// revoke leaves an earlier mark as it is.
func revoke(ctx context.Context, tx pgx.Tx, why Ending, condition string, value any) (Revoked, error) {
	rows, _ := tx.Query(ctx, `
		WITH hit AS (SELECT id FROM attachments WHERE `+condition+`),
		marked AS (INSERT INTO revocations SELECT id, $1 FROM hit ON CONFLICT DO NOTHING)
		SELECT id FROM hit`, why.Detail, value)
	return pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
}

// Dismiss marks one attachment. Its key can open another.
func (b *Book) Dismiss(ctx context.Context, by audit.Actor, a Attachment) (revoked Revoked, err error) {
	err = audit.Change(ctx, b.pool, by, func(tx pgx.Tx) (_ audit.Entry, err error) {
		revoked, err = Revoke(ctx, tx, []uuid.UUID{a.ID}, EndedByHand)
		return audit.Entry{Action: "attachment.dismiss", Machine: a.MachineID, Subject: a.ID.String(), Detail: map[string]any{"key": a.Actor}}, err
	})
	return revoked, err
}

// Holder is a node that has yet to end a revoked attachment.
type Holder struct{ Name, PeerAddress string }

// Holders leaves out a node whose lease is over, since that serves nothing.
func (b *Book) Holders(ctx context.Context, revoked Revoked) ([]Holder, error) {
	rows, _ := b.pool.Query(ctx, `
		SELECT DISTINCT n.name, n.peer_address FROM attachments a JOIN incarnations i ON i.id = a.incarnation JOIN nodes n ON n.id = i.node_id
		WHERE a.id = ANY ($1) AND i.expires_at > now() ORDER BY n.name`, []uuid.UUID(revoked))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Holder])
}
