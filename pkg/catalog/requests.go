package catalog

import (
	"context"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
)

// SpendRequestID refuses an id that any node has seen within ten minutes. When a
// connection breaks before the reply, a browser sends the request again unasked,
// whatever its method.
func (c *Catalog) SpendRequestID(ctx context.Context, id uuid.UUID) error {
	added, err := c.pool.Exec(ctx, `
		WITH swept AS (DELETE FROM requests WHERE id IN (
			SELECT id FROM requests WHERE received_at < now() - interval '10 minutes' FOR UPDATE SKIP LOCKED))
		INSERT INTO requests (id) VALUES ($1) ON CONFLICT DO NOTHING`, id)
	if err == nil && added.RowsAffected() == 0 {
		err = problem.New(problem.OperationAmbiguous,
			"This request arrived twice, probably because a connection broke. The first may have been done, and the second was not. Look before you repeat it.")
	}
	return err
}

// RefundRequestID lets a request that did nothing be sent again.
func (c *Catalog) RefundRequestID(ctx context.Context, id uuid.UUID) error {
	_, err := c.pool.Exec(ctx, `DELETE FROM requests WHERE id = $1`, id)
	return err
}
