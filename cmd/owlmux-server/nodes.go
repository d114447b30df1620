package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	progressEvery = 50 * time.Millisecond
	reportEvery   = 500 * time.Millisecond
	// progressPatience is how long the list of nodes may be out of reach, as it is while a load balancer catches up.
	progressPatience = 15 * time.Second
)

type nodesList struct {
	connection
	output
}

func (nodesList) Help() string { return "Examples:\n\n  owlmux-server nodes list" }

func (c nodesList) Run(ctx context.Context, client api.Client) error {
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, nodes, "NAME\tSTATE\tMACHINES\tPEER ADDRESS\tSTARTED\tVERSION", func(n ownership.Node) []any {
		return []any{n.Name, n.State, n.Machines, cmp.Or(n.PeerAddress, "-"), n.StartedAt.Local().Format(time.DateTime), n.Version}
	})
}

type nodeArgument struct {
	Node string `arg:"" help:"The node's name, or its id."`
	connection
}

type drainCommand struct{ nodeArgument }

func (drainCommand) Help() string { return "Examples:\n\n  owlmux-server drain node-2" }

func (c drainCommand) Run(ctx context.Context, client api.Client) error {
	return c.takeOut(ctx, client, client.Drain)
}

type fenceCommand struct{ nodeArgument }

func (fenceCommand) Help() string {
	return "Examples:\n\n  owlmux-server fence node-2 --reason 'does not answer'"
}

func (c fenceCommand) Run(ctx context.Context, client api.Client) error {
	return c.takeOut(ctx, client, client.Fence)
}

func (c nodeArgument) takeOut(ctx context.Context, client api.Client, order func(context.Context, string) (ownership.Node, error)) error {
	node, err := order(ctx, c.Node)
	if err != nil {
		return err
	}
	name := problem.Printable(node.Name)
	nodes, err := countDown(ctx, client, func(n ownership.Node) int {
		if n.Name != node.Name || n.State == "serving" {
			return 0
		}
		return n.Machines
	}, func(left int) { fmt.Fprintf(os.Stderr, "%s: Machines left: %d\n", name, left) })
	if err != nil {
		return fmt.Errorf("the order stands, but its progress cannot be seen: %w", err)
	}
	fmt.Printf("%s owns nothing, and stays out until it is restarted.\n", name)
	if !slices.ContainsFunc(nodes, func(n ownership.Node) bool { return n.State == "serving" }) {
		fmt.Fprintln(os.Stderr, "No node is serving now, so every Machine is offline until one starts. Their sessions keep running.")
	}
	return nil
}

// awaitOwner returns once a withdrawal that is pending on a node, if any, is not.
func awaitOwner(ctx context.Context, client api.Client, pendingOn string) error {
	if pendingOn == "" {
		return nil
	}
	fmt.Fprintf(os.Stderr, "Pending: the change is stored, but the node %q owns the Machine and has not confirmed it. "+
		"Open tabs may work until it does, or until its lease ends. Waiting for that.\n", pendingOn)
	_, err := countDown(ctx, client, func(n ownership.Node) int {
		if n.Name != pendingOn {
			return 0
		}
		return n.Withdrawals
	}, func(int) {})
	if err != nil {
		return fmt.Errorf("the change stands, but its progress cannot be seen: %w", err)
	}
	fmt.Fprintln(os.Stderr, "Done: no node has access any more.")
	return nil
}

// countDown waits until count is zero for every node, and returns the nodes then.
func countDown(ctx context.Context, client api.Client, count func(ownership.Node) int, report func(left int)) ([]ownership.Node, error) {
	var reported int
	var reportedAt time.Time
	for seenAt := time.Now(); ; time.Sleep(progressEvery) {
		nodes, err := client.Nodes(ctx)
		if err != nil {
			if time.Since(seenAt) > progressPatience {
				return nil, err
			}
			continue
		}
		left := 0
		for _, node := range nodes {
			left += count(node)
		}
		if seenAt = time.Now(); left == 0 {
			return nodes, nil
		}
		if left != reported && time.Since(reportedAt) > reportEvery {
			reported, reportedAt = left, seenAt
			report(left)
		}
	}
}
