package main

import (
	"context"
	"os"

	"golang.org/x/sys/unix"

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
	for _, pipe := range []*os.File{os.Stdin, os.Stdout} {
		// Each side then wakes the other less often. It fails on anything but a pipe.
		_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 256<<10)
	}
	return client.Proxy(ctx, c.Machine, os.Stdin, os.Stdout)
}
