package attachments

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

const (
	// longestSilence bounds the time between two askings, whatever the lease.
	longestSilence = 2 * time.Second
	retryEvery     = 100 * time.Millisecond
	// batch is how many attachments one transaction ends.
	batch = 250
)

// Keep stores counts and ends, and ends what is revoked or due, until ctx ends. With no attachment, it asks only when told to.
func (b *Book) Keep(ctx context.Context) {
	every := min(b.timing.TTL/6, longestSilence)
	next := time.NewTimer(every)
	// There is one for all ends, or an outage would start another round of retries with each.
	retry := time.AfterFunc(retryEvery, func() { nudge(b.ended) })
	defer retry.Stop()
	for {
		asked := false
		select {
		case <-ctx.Done():
			return
		case <-b.ended:
			if left, err := b.storeSomeEnds(ctx); err != nil {
				retry.Reset(retryEvery)
			} else if left > 0 {
				nudge(b.ended)
			}
			continue
		case <-b.asked:
			asked = true
		case <-next.C:
		}
		began, wait := time.Now(), every
		if records := b.all(); len(records) > 0 || asked {
			due, err := b.confirm(ctx, records)
			if wait = min(every-time.Since(began), due); err != nil {
				b.upkeep.Reset() // what broke one connection has usually broken its spares
				wait = retryEvery
			}
		}
		next.Reset(wait)
	}
}

func (b *Book) all() []*Record {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.records))
}

// attempt is short enough for attachments to outlast an outage of half the lease, as the lease does.
func (b *Book) attempt(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, b.timing.TTL/6)
}

// confirm stores the counts that have changed, and acts on what the database then
// says of each attachment. It returns the time until the next is due to end.
func (b *Book) confirm(ctx context.Context, records []*Record) (soonest time.Duration, err error) {
	ctx, cancel := b.attempt(ctx)
	defer cancel()
	trustedUntil := time.Now().Add(b.trust())
	if err := b.count(ctx, records); err != nil {
		return 0, err
	}
	var id uuid.UUID
	var next Ending
	var left time.Duration
	soonest = longestSilence
	rows, _ := b.upkeep.Query(ctx, `
		SELECT a.id, coalesce(e.reason, ''), coalesce(e.detail, ''), least(e.due - now(), $2)
		FROM attachments a LEFT JOIN LATERAL next_ending(a, now()) e ON true WHERE a.node_id = $1`, b.node, longestSilence)
	_, err = pgx.ForEachRow(rows, []any{&id, &next.Reason, &next.Detail, &left}, func() error {
		b.mu.Lock()
		r := b.records[id]
		b.mu.Unlock()
		switch {
		case r == nil:
			// Its opening was given up, and stored after all.
			_ = b.list(id).End(DatabaseLost)
		case left <= 0:
			_ = r.End(next)
		default:
			r.unconfirmed.Reset(time.Until(trustedUntil))
			soonest = min(soonest, left)
		}
		return nil
	})
	return soonest, err
}

// count sends totals and not differences, so a batch whose outcome is unknown can be sent again.
func (b *Book) count(ctx context.Context, records []*Record) error {
	changed := map[*Record]Counts{}
	var ids []uuid.UUID
	var acts, in, out []int64
	for _, r := range records {
		if counts, _ := r.read(); counts != r.stored {
			changed[r] = counts
			ids, acts, in, out = append(ids, r.ID), append(acts, counts.Acts), append(in, counts.In), append(out, counts.Out)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	_, err := b.upkeep.Exec(ctx, `
		UPDATE attachments a SET acts = greatest(a.acts, c.acts), bytes_in = greatest(a.bytes_in, c.bytes_in), bytes_out = greatest(a.bytes_out, c.bytes_out),
			counted_at = now(), active_at = CASE WHEN c.acts > a.acts THEN now() ELSE a.active_at END
		FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bigint[]) AS c (id, acts, bytes_in, bytes_out) WHERE a.id = c.id`, ids, acts, in, out)
	if err == nil {
		for r, counts := range changed {
			r.stored = counts
		}
	}
	return err
}

// Flush stores every end so far. It must not run beside [Book.Keep].
func (b *Book) Flush(ctx context.Context) error {
	for {
		if left, err := b.storeSomeEnds(ctx); left == 0 || err != nil {
			return err
		}
	}
}

func (b *Book) storeSomeEnds(ctx context.Context) (left int, err error) {
	b.mu.Lock()
	ends := b.ends[:min(len(b.ends), batch)]
	b.mu.Unlock()
	if len(ends) == 0 {
		return 0, nil
	}
	var calls pgx.Batch
	for _, r := range ends {
		counts, lasted := r.read()
		why := EndingOf(context.Cause(r.ctx))
		calls.Queue(`SELECT end_attachment($1, $2, $3, $4, $5, $6, $7)`, r.ID, why.Reason, why.Detail, counts.In, counts.Out, lasted, r.SessionName())
	}
	ctx, cancel := b.attempt(ctx)
	defer cancel()
	if err := b.upkeep.SendBatch(ctx, &calls).Close(); err != nil {
		return len(ends), err
	}
	b.forget(ends...)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ends = slices.Delete(b.ends, 0, len(ends))
	return len(b.ends), nil
}

// Sweep ends the attachments of every node that has lost its lease.
func (b *Book) Sweep(ctx context.Context) error {
	for swept := batch; swept == batch; {
		attempt, cancel := b.attempt(ctx)
		err := b.upkeep.QueryRow(attempt, `SELECT sweep_attachments($1)`, batch).Scan(&swept)
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}
