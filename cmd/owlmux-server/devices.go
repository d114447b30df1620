package main

import (
	"context"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
)

type devicesCommands struct {
	List    devicesList    `cmd:"" help:"List the browsers that stay signed in."`
	Invite  devicesInvite  `cmd:"" help:"Print an address that signs one browser in with your key, once."`
	SignOut devicesSignOut `cmd:"" help:"Sign a device out, and end its attachments."`
}

type devicesList struct {
	connection
	output
}

func (devicesList) Help() string { return "Examples:\n\n  owlmux-server devices list" }

func (c devicesList) Run(ctx context.Context, client api.Client) error {
	devices, err := client.Devices(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, devices, "ID\tKEY\tNAME\tLAST USED\tEXPIRES", func(d access.Device) []any {
		return []any{d.ID, d.Key, d.Name, local(d.LastUsedAt), local(&d.ExpiresAt)}
	})
}

type devicesInvite struct {
	connection
	output
}

func (devicesInvite) Help() string { return "Examples:\n\n  owlmux-server devices invite" }

func (c devicesInvite) Run(ctx context.Context, client api.Client) error {
	page, err := publicURL(ctx, client)
	if err != nil {
		return err
	}
	pairing, err := client.AddPairing(ctx)
	if err != nil {
		return err
	}
	url := page + "/#pair=" + pairing.Code
	return c.printOnce(struct {
		access.Pairing
		URL string `json:"url"`
	}{pairing, url}, "Open this on the device. It works once, until %s:\n\n  %s\n\n", local(&pairing.ExpiresAt), url)
}

type devicesSignOut struct {
	ID string `arg:"" help:"The device's id."`
	connection
}

func (devicesSignOut) Help() string {
	return "Examples:\n\n  owlmux-server devices sign-out 0b9c1f52-7a4e-4c1d-9a53-2f6d8e41b7c0"
}

func (c devicesSignOut) Run(ctx context.Context, client api.Client) error {
	return confirmed(client.SignOut(ctx, c.ID))
}
