package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Order drains or fences a node, by name or id, and returns it. The database
// carries the order, so it takes neither a way to that node nor a lease of ours.
func (f *Fleet) Order(ctx context.Context, by audit.Actor, nameOrID string, orders ownership.Orders) (ownership.Node, error) {
	nodes, err := f.nodesCalled(ctx, nameOrID)
	if err != nil {
		return ownership.Node{}, err
	}
	err = f.Catalog.Order(ctx, by, nodes, orders)
	if problem.Is(err, problem.OperationAmbiguous) {
		err = problem.New(problem.OperationAmbiguous,
			"The database did not confirm the order, so it may or may not stand. See `owlmux-server nodes list`; giving it again is harmless.")
	}
	if err != nil {
		return ownership.Node{}, err
	}
	latest := nodes[len(nodes)-1]
	f.Log.Info().Str("node", latest.Name).Str("orders", string(orders)).Msg("orders given")
	select {
	case <-f.wake(latest.PeerAddress):
	case <-time.After(confirmWait):
	}
	if now, err := f.nodesCalled(ctx, latest.ID.String()); err == nil {
		latest = now[0]
	}
	return latest, nil
}

// nodesCalled returns one node, after any that it replaced and whose lease is still running out.
func (f *Fleet) nodesCalled(ctx context.Context, nameOrID string) ([]ownership.Node, error) {
	nodes, err := f.Ledger.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	nameOrID = strings.TrimSpace(nameOrID)
	nodes = slices.DeleteFunc(nodes, func(n ownership.Node) bool {
		return !strings.EqualFold(n.Name, nameOrID) && !strings.EqualFold(n.ID.String(), nameOrID)
	})
	if len(nodes) == 0 {
		return nil, problem.New(problem.NotFound, "There is no node %.80q. `owlmux-server nodes list` shows them all.", nameOrID)
	}
	if slices.ContainsFunc(nodes, func(n ownership.Node) bool { return n.PeerAddress != nodes[0].PeerAddress }) {
		var choices []string
		for _, n := range nodes {
			choices = append(choices, fmt.Sprintf("%s (at %s)", n.ID, n.PeerAddress))
		}
		return nil, problem.New(problem.Conflict, "Several nodes are named %q, so nothing was done. Give one's id: %s.", nameOrID, strings.Join(choices, ", "))
	}
	return nodes, nil
}
