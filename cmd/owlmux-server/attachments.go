package main

import (
	"cmp"
	"context"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attachments"
)

type attachmentsCommands struct {
	List attachmentsList `cmd:"" help:"List the open tabs and proxy connections."`
	End  attachmentsEnd  `cmd:"" help:"End one. Its session keeps running."`
}

type attachmentsList struct {
	connection
	output
}

func (attachmentsList) Help() string { return "Examples:\n\n  owlmux-server attachments list" }

func (c attachmentsList) Run(ctx context.Context, client api.Client) error {
	open, err := client.Attachments(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, open, "ID\tKIND\tWHO\tFROM\tMACHINE\tSESSION\tSINCE\tIN\tOUT", func(a attachments.Attachment) []any {
		return []any{a.ID, a.Kind, who(a.Actor, a.Via), a.Address, a.Machine, cmp.Or(a.Session, "-"), local(&a.StartedAt), a.BytesIn, a.BytesOut}
	})
}

type attachmentsEnd struct {
	ID string `arg:"" help:"The attachment's id."`
	connection
}

func (attachmentsEnd) Help() string {
	return "Examples:\n\n  owlmux-server attachments end 0b9c1f52-7a4e-4c1d-9a53-2f6d8e41b7c0"
}

func (c attachmentsEnd) Run(ctx context.Context, client api.Client) error {
	return confirmed(client.Dismiss(ctx, c.ID))
}

type limitsCommand struct {
	PerKey         *int64   `apart:"" placeholder:"N" help:"Attachments that a named key may have open."`
	PerMachine     *int64   `apart:"" placeholder:"N" help:"Attachments that a Machine may have open."`
	IdleTimeout    *seconds `apart:"" placeholder:"30m" help:"End an attachment after so long without input, or \"off\"."`
	MaxDuration    *seconds `apart:"" placeholder:"12h" help:"End an attachment after so long, or \"off\"."`
	AuditRetention *seconds `apart:"" placeholder:"365d" help:"Delete audit entries after so long, or \"never\"."`
	connection
	output
}

func (limitsCommand) Help() string {
	return `Examples:

  owlmux-server limits
  owlmux-server limits --idle-timeout 30m --audit-retention 90d`
}

func (c limitsCommand) Run(ctx context.Context, client api.Client) (err error) {
	limits := attachments.Limits{
		PerKey: c.PerKey, PerMachine: c.PerMachine,
		IdleTimeout: (*int64)(c.IdleTimeout), MaxDuration: (*int64)(c.MaxDuration), AuditRetention: (*int64)(c.AuditRetention),
	}
	if limits == (attachments.Limits{}) {
		limits, err = client.Limits(ctx)
	} else {
		limits, err = client.SetLimits(ctx, limits)
	}
	if err != nil {
		return err
	}
	return printOne(c.output, limits, "PER KEY\tPER MACHINE\tIDLE TIMEOUT\tMAX DURATION\tAUDIT RETENTION",
		*limits.PerKey, *limits.PerMachine, seconds(*limits.IdleTimeout), seconds(*limits.MaxDuration), seconds(*limits.AuditRetention))
}
