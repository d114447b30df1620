package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
)

// Order stores an operator's orders to the processes of one node, oldest first.
func (c *Catalog) Order(ctx context.Context, by audit.Actor, nodes []ownership.Node, orders ownership.Orders) error {
	return audit.Change(ctx, c.pool, by, func(tx pgx.Tx) (entry audit.Entry, err error) {
		for _, node := range nodes {
			if err := ownership.GiveOrders(ctx, tx, node.ID, orders); err != nil {
				return entry, err
			}
			entry = audit.Entry{Action: "node." + string(orders), Subject: node.Name, Detail: map[string]any{"id": node.ID}}
		}
		return entry, nil
	})
}
