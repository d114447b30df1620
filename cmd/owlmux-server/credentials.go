package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
)

type credentialsCommands struct {
	List    credentialsList    `cmd:"" help:"List the SSH credentials."`
	Show    credentialsShow    `cmd:"" help:"Print a credential's line for authorized_keys."`
	Add     credentialsAdd     `cmd:"" help:"Generate a credential, and print its line for authorized_keys."`
	Rename  credentialsRename  `cmd:"" help:"Rename a credential."`
	Default credentialsDefault `cmd:"" help:"Make a credential the default for new Machines."`
	Reset   credentialsReset   `cmd:"" help:"Generate a new default. Machines keep the credential that they have."`
	Rotate  credentialsRotate  `cmd:"" help:"Replace a credential on all its Machines, and retire it. Repeat it to go on."`
	Retire  credentialsRetire  `cmd:"" help:"Destroy a credential that is neither used nor the default."`
}

type credentialsList struct {
	connection
	output
}

func (credentialsList) Help() string { return "Examples:\n\n  owlmux-server credentials list" }

func (c credentialsList) Run(ctx context.Context, client api.Client) error {
	credentials, err := client.Credentials(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, credentials, "NAME\tDEFAULT\tMACHINES\tREPLACED BY\tCREATED\tFINGERPRINT", func(c catalog.Credential) []any {
		return []any{c.Name, yesNo(c.Default), c.Machines, cmp.Or(c.ReplacedBy, "-"), local(&c.CreatedAt), c.Fingerprint}
	})
}

type credentialsAdd struct {
	Name    string `arg:"" help:"What to call it."`
	Default bool   `apart:"" help:"Make it the default for new Machines."`
	connection
	output
}

func (credentialsAdd) Help() string { return "Examples:\n\n  owlmux-server credentials add production" }

func (c credentialsAdd) Run(ctx context.Context, client api.Client) error {
	return generateCredential(ctx, client, c.output, c.Name, c.Default)
}

type credentialsReset struct {
	Name string `arg:"" optional:"" help:"What to call it, if not default-2 and so on."`
	connection
	output
}

func (credentialsReset) Help() string { return "Examples:\n\n  owlmux-server credentials reset" }

func (c credentialsReset) Run(ctx context.Context, client api.Client) error {
	return generateCredential(ctx, client, c.output, c.Name, true)
}

func generateCredential(ctx context.Context, client api.Client, o output, name string, isDefault bool) error {
	credential, err := client.AddCredential(ctx, catalog.CredentialSpec{Name: &name, Default: &isDefault})
	if err != nil {
		return err
	}
	return o.printOnce(credential, "%s is generated. Its line for ~/.ssh/authorized_keys:\n\n  %s\n\n", credential.Name, credential.AuthorizedKey)
}

// namedCredential is a command on one credential.
type namedCredential struct {
	Name string `arg:"" help:"The credential."`
	connection
}

func (c namedCredential) find(ctx context.Context, client api.Client) (catalog.Credential, error) {
	all, err := client.Credentials(ctx)
	if err != nil {
		return catalog.Credential{}, err
	}
	name := strings.TrimSpace(c.Name)
	for _, credential := range all {
		if strings.EqualFold(credential.Name, name) || strings.EqualFold(credential.ID.String(), name) {
			return credential, nil
		}
	}
	return catalog.Credential{}, catalog.NoCredential(name)
}

type credentialsShow struct {
	namedCredential
	output
}

func (credentialsShow) Help() string { return "Examples:\n\n  owlmux-server credentials show default" }

func (c credentialsShow) Run(ctx context.Context, client api.Client) error {
	credential, err := c.find(ctx, client)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(credential)
	}
	_, err = fmt.Println(credential.AuthorizedKey)
	return err
}

type credentialsRename struct {
	namedCredential
	New string `arg:"" help:"Its new name."`
}

func (credentialsRename) Help() string {
	return "Examples:\n\n  owlmux-server credentials rename default staging"
}

func (c credentialsRename) Run(ctx context.Context, client api.Client) error {
	_, err := client.EditCredential(ctx, c.Name, catalog.CredentialSpec{Name: &c.New})
	return err
}

type credentialsDefault struct{ namedCredential }

func (credentialsDefault) Help() string {
	return "Examples:\n\n  owlmux-server credentials default production"
}

func (c credentialsDefault) Run(ctx context.Context, client api.Client) error {
	_, err := client.EditCredential(ctx, c.Name, catalog.CredentialSpec{Default: new(true)})
	return err
}

type credentialsRetire struct{ namedCredential }

func (credentialsRetire) Help() string {
	return "Examples:\n\n  owlmux-server credentials retire staging"
}

func (c credentialsRetire) Run(ctx context.Context, client api.Client) error {
	return client.RetireCredential(ctx, c.Name)
}
