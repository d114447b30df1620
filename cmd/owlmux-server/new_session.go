package main

import (
	"context"
	"slices"

	"github.com/owlmux/owlmux/pkg/api"
)

type sessionsNew struct {
	Machine string `arg:"" help:"The Machine."`
	Name    string `arg:"" optional:"" help:"The session's name, which tmux otherwise picks."`
	Dir     string `help:"The directory on the Machine to start in. A relative one is from the account's home."`
	Cols    int    `help:"The window's width, usually 80."`
	Rows    int    `help:"The window's height, usually 24."`
	connection
	// command follows "--", which kong would drop, and with it the difference between a name and a command.
	command []string
	// JSON is what it always prints.
	JSON bool `hidden:""`
}

func (sessionsNew) Help() string {
	return `It runs a shell, or the command that follows "--". As in tmux, a command of one word is run by the account's shell, and one of several directly.

Examples:

  owlmux-server sessions new buildbox build --dir src/app
  owlmux-server sessions new buildbox tests -- make test`
}

func (c sessionsNew) Run(ctx context.Context, client api.Client) error {
	session, err := client.NewSession(ctx, c.Machine, api.NewSession{Name: c.Name, Dir: c.Dir, Cols: c.Cols, Rows: c.Rows, Command: c.command})
	if err != nil {
		return err
	}
	return printJSON(session)
}

// takeCommand returns the arguments that are left for kong.
func (c *sessionsNew) takeCommand(args []string) []string {
	dashes := slices.Index(args, "--")
	if dashes < 2 || args[0] != "sessions" || args[1] != "new" {
		return args
	}
	c.command = args[dashes+1:]
	return args[:dashes]
}
