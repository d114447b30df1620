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

func (proxyCommand) Help() string {
	return `ssh logs in with your own key and checks the host's, so the server carries only ciphertext.

Examples:

  ssh -o ProxyCommand='owlmux-server proxy %h' alice@buildbox`
}

func (c proxyCommand) Run(ctx context.Context, client api.Client) error {
	widenPipe(os.Stdin)
	widenPipe(os.Stdout)
	return client.Proxy(ctx, c.Machine, os.Stdin, os.Stdout)
}
