package main

import (
	"context"
	"errors"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
)

type linksCommands struct {
	Add    linksAdd    `cmd:"" help:"Print an address at which anyone can watch one session."`
	List   linksList   `cmd:"" help:"List the links that still work."`
	Revoke linksRevoke `cmd:"" help:"End a link, and detach those who watch by it."`
}

type linksAdd struct {
	Machine   string  `arg:"" help:"The Machine."`
	Session   string  `arg:"" help:"The session's name or id."`
	Name      string  `apart:"" help:"What to call those who watch by it."`
	ExpiresIn seconds `apart:"" default:"1h" help:"How long it works, up to 30d."`
	connection
	output
}

func (linksAdd) Help() string {
	return "Examples:\n\n  owlmux-server links add buildbox deploy --expires-in 2h"
}

func (c linksAdd) Run(ctx context.Context, client api.Client) error {
	if c.ExpiresIn == 0 {
		return errors.New("every link expires; give --expires-in up to 30d, or give that person a viewer's key")
	}
	page, err := publicURL(ctx, client)
	if err != nil {
		return err
	}
	link, err := client.AddLink(ctx, c.Machine, api.NewLink{Session: c.Session, Name: c.Name, ExpiresIn: int64(c.ExpiresIn)})
	if err != nil {
		return err
	}
	url := page + "/#watch=" + link.Token
	return c.printOnce(struct {
		access.Link
		URL string `json:"url"`
	}{link, url}, "Anyone with this can watch the session until %s. It is not shown again:\n\n  %s\n\n", local(&link.ExpiresAt), url)
}

type linksList struct {
	connection
	output
}

func (linksList) Help() string { return "Examples:\n\n  owlmux-server links list" }

func (c linksList) Run(ctx context.Context, client api.Client) error {
	links, err := client.Links(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, links, "ID\tKEY\tNAME\tMACHINE\tSESSION\tWATCHERS\tEXPIRES", func(l access.Link) []any {
		return []any{l.ID, l.Key, l.Name, l.MachineName, l.SessionName, l.Watchers, local(&l.ExpiresAt)}
	})
}

type linksRevoke struct {
	ID string `arg:"" help:"The link's id."`
	connection
}

func (linksRevoke) Help() string {
	return "Examples:\n\n  owlmux-server links revoke 0b9c1f52-7a4e-4c1d-9a53-2f6d8e41b7c0"
}

func (c linksRevoke) Run(ctx context.Context, client api.Client) error {
	return confirmed(client.RevokeLink(ctx, c.ID))
}
