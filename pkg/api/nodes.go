package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/owlmux/owlmux/ownership"
)

func nodes(ctx context.Context, c call) (any, error) { return c.fleet.Ledger.Nodes(ctx) }

func order(orders ownership.Orders) handler {
	return func(ctx context.Context, c call) (any, error) { return c.fleet.Order(ctx, c.by(), c.Target, orders) }
}

// Nodes lists the nodes.
func (c Client) Nodes(ctx context.Context) ([]ownership.Node, error) {
	return request[[]ownership.Node](ctx, c, http.MethodGet, "nodes", nil)
}

// Drain orders a node to hand over its Machines. It does not wait for that.
func (c Client) Drain(ctx context.Context, node string) (ownership.Node, error) {
	return request[ownership.Node](ctx, c, http.MethodPost, "nodes/"+url.PathEscape(node)+"/drain", nil)
}

// Fence makes the database refuse a node any further renewal. It does not wait for its lease to end.
func (c Client) Fence(ctx context.Context, node string) (ownership.Node, error) {
	return request[ownership.Node](ctx, c, http.MethodPost, "nodes/"+url.PathEscape(node)+"/fence", nil)
}
