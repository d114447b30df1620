package attachments

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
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
