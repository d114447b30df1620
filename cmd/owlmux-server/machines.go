package main

import (
	"cmp"
	"context"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
)

type machinesAdd struct {
	Name       string `arg:"" help:"What to call the Machine."`
	User       string `required:"" placeholder:"ACCOUNT" help:"The Unix account whose tmux to show."`
	TmuxSocket string `placeholder:"PATH" help:"tmux's socket on the Machine, if not the default."`
	Tmux       string `placeholder:"PATH" help:"The tmux binary on the Machine, if it is not found."`
	connection
	output
}

func (c machinesAdd) Run(ctx context.Context, client api.Client) error {
	return invite(ctx, client, c.output, func() (catalog.Invitation, error) {
		return client.AddMachine(ctx, catalog.Spec{Name: c.Name, User: c.User, TmuxSocket: c.TmuxSocket, Tmux: c.Tmux})
	})
}

type machinesReenroll struct {
	Name string `arg:"" help:"The Machine."`
	connection
	output
}

func (c machinesReenroll) Run(ctx context.Context, client api.Client) error {
	return invite(ctx, client, c.output, func() (catalog.Invitation, error) { return client.Reenroll(ctx, c.Name) })
}

func invite(ctx context.Context, client api.Client, o output, obtain func() (catalog.Invitation, error)) error {
	// This comes first, so that its failure cannot lose a token.
	server, err := publicURL(ctx, client)
	if err != nil {
		return err
	}
	invitation, err := obtain()
	if err != nil {
		return err
	}
	if err := printInvitation(o, invitation, server); err != nil {
		return err
	}
	return awaitOwner(ctx, client, invitation.PendingOn)
}

// printInvitation prints steps for a person, and JSON for anything else.
func printInvitation(o output, invitation catalog.Invitation, server string) error {
	return o.printOnce(invitation, `On %s:

  1. Add this line to the account's ~/.ssh/authorized_keys:

     %s

  2. Run:

     owlmux-relay enroll --server %s && owlmux-relay run

  3. Paste this token when asked. It works once, until %s:

     %s

`, invitation.Name, invitation.AuthorizedKey, shellWord(server),
		invitation.ExpiresAt.Local().Format(time.Kitchen), invitation.Token)
}

type machinesRemove struct {
	Name string `arg:"" help:"The Machine."`
	connection
}

func (c machinesRemove) Run(ctx context.Context, client api.Client) error {
	removal, err := client.RemoveMachine(ctx, c.Name)
	if err != nil {
		return err
	}
	return awaitOwner(ctx, client, removal.PendingOn)
}

type machinesList struct {
	connection
	output
}

func (c machinesList) Run(ctx context.Context, client api.Client) error {
	machines, err := client.Machines(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, machines, "NAME\tUSER\tSTATE\tONLINE\tOWNER\tEPOCH", func(m catalog.Machine) []any {
		return []any{m.Name, m.User, m.State, yesNo(m.Online), cmp.Or(m.Owner, "-"), m.Epoch}
	})
}
