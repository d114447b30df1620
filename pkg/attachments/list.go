package attachments

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Attachment is one that is open, as of its last batch of counts.
type Attachment struct {
	ID        uuid.UUID `json:"id"`
	Kind      Kind      `json:"kind"`
	Key       uuid.UUID `json:"-"`
	Actor     string    `json:"actor"`
	Via       string    `json:"via"`
	Address   string    `json:"address"`
	MachineID uuid.UUID `json:"-"`
	Machine   string    `json:"machine"`
	Session   string    `json:"session"`
	Node      string    `json:"node"`
	StartedAt time.Time `json:"started_at"`
	BytesIn   int64     `json:"bytes_in"`
	BytesOut  int64     `json:"bytes_out"`
	// Ending says that it was revoked, and its node has yet to end it or lose its lease.
	Ending bool `json:"ending"`
}

// Filter chooses attachments, or links. What is nil chooses all.
type Filter struct {
	ID, Key  *uuid.UUID
	Machines []uuid.UUID
}

// Query adds the filter to a query on the table a, and an order. It is planned for each filter, so that it can use that one's index.
func (f Filter) Query(ctx context.Context, pool *pgxpool.Pool, query, order string) pgx.Rows {
	rows, _ := pool.Query(ctx, query+`
		WHERE ($1::uuid IS NULL OR a.id = $1) AND ($2::uuid IS NULL OR a.key_id = $2) AND ($3::uuid[] IS NULL OR a.machine_id = ANY ($3))
		ORDER BY `+order, pgx.QueryExecModeCacheDescribe, f.ID, f.Key, f.Machines)
	return rows
}

// List returns attachments of every node, newest first.
func (b *Book) List(ctx context.Context, f Filter) ([]Attachment, error) {
	rows := f.Query(ctx, b.pool, `
		SELECT a.id, a.kind, a.key_id, a.actor, a.via, a.address, a.machine_id, coalesce(m.name, a.machine), a.session, coalesce(n.name, ''),
		       a.started_at, a.bytes_in, a.bytes_out,
		       EXISTS (SELECT FROM revocations r, incarnations i WHERE r.attachment = a.id AND i.id = a.incarnation AND i.expires_at > now())
		FROM attachments a LEFT JOIN machines m ON m.id = a.machine_id LEFT JOIN nodes n ON n.id = a.node_id`, `a.started_at DESC`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Attachment])
}
