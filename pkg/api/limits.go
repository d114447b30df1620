package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/attachments"
)

func limits(ctx context.Context, c call) (any, error) { return c.fleet.Book.Limits(ctx) }

func setLimits(ctx context.Context, c call) (any, error) {
	var change attachments.Limits
	if err := c.decode(&change); err != nil {
		return nil, err
	}
	return c.fleet.Book.SetLimits(ctx, c.by(), change)
}

// Limits returns the Deployment's limits.
func (c Client) Limits(ctx context.Context) (attachments.Limits, error) {
	return request[attachments.Limits](ctx, c, http.MethodGet, "limits", nil)
}

// SetLimits changes those that are not nil, and returns them all.
func (c Client) SetLimits(ctx context.Context, change attachments.Limits) (attachments.Limits, error) {
	return request[attachments.Limits](ctx, c, http.MethodPatch, "limits", change)
}
