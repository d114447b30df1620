package main

import (
	"context"
	"os"

	"github.com/owlmux/owlmux/pkg/api"
)

type proxyCommand struct {
	Machine string `arg:"" help:"The Machine."`
	connection
}

func (c proxyCommand) Help() string {
	return "ssh logs in with your own key and checks the host's, so the server carries only ciphertext:\n\n" +
		"    ssh -o ProxyCommand='owlmux-server proxy %h' ACCOUNT@MACHINE"
}

func (c proxyCommand) Run(ctx context.Context, client api.Client) error {
	return client.Proxy(ctx, c.Machine, os.Stdin, os.Stdout)
}
