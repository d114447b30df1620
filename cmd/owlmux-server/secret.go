package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/node"
)

type secretCommands struct {
	Rotate secretRotate `cmd:"" help:"Replace the Deployment secret, while every node is stopped."`
}

type secretRotate struct {
	storage
	Reason string `help:"Why, for the audit."`
}

func (secretRotate) Help() string {
	return `If the secret is in OWLMUX_SECRET, put the new one in OWLMUX_NEW_SECRET. A secret in the data directory is replaced there, by a generated one unless that is set.

Examples:

  owlmux-server secret rotate`
}

func (c secretRotate) Run(ctx context.Context) error {
	by := audit.System
	var err error
	if by.Reason, err = audit.CleanReason(c.Reason); err != nil {
		return err
	}
	config := c.config()
	file, err := node.RotateSecret(ctx, config, environment("OWLMUX_NEW_SECRET"), by, c.Logger())
	switch {
	case errors.Is(err, catalog.ErrRotated):
		fmt.Println("The database has the new secret already.")
	case err != nil:
		return fmt.Errorf("cannot rotate the secret: %w", err)
	default:
		fmt.Println("The secret is rotated. Backups from before now still need the old one.")
	}
	if file != "" {
		fmt.Printf("The new one is in %s.\n", file)
	}
	if config.Secret != "" || config.DatabaseURL != "" {
		fmt.Println("Wherever OWLMUX_SECRET is set, change it to the new one before starting the nodes.")
	}
	return nil
}
