package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/owlmux/owlmux/pkg/api"
)

type sessionsNew struct {
	Machine string `arg:"" help:"The Machine."`
	// kong drops the "--", and with it the difference between a name and a command.
	Words []string `arg:"" optional:"" name:"name" help:"The session's name, which tmux otherwise picks. Then \"--\" and a command, if it is not to run a shell."`
	Dir   string   `help:"The directory on the Machine to start in. A relative one is from the account's home."`
	Cols  int      `default:"80" help:"The window's width."`
	Rows  int      `default:"24" help:"The window's height."`
	connection
	// JSON is what it always prints.
	JSON bool `hidden:""`
}

func (sessionsNew) Help() string {
	return "As in tmux, a command of one word is run by the account's shell, and one of several directly."
}

func (c sessionsNew) Run(ctx context.Context, client api.Client) error {
	request := api.NewSession{Dir: c.Dir, Cols: c.Cols, Rows: c.Rows}
	if dashes := slices.Index(os.Args, "--"); dashes >= 0 {
		request.Command = os.Args[dashes+1:]
	}
	switch len(c.Words) - len(request.Command) {
	case 0:
	case 1:
		request.Name = c.Words[0]
	default:
		return errors.New("give a Machine and at most one name, then -- before a command: sessions new MACHINE [NAME] [-- COMMAND…]")
	}
	session, err := client.NewSession(ctx, c.Machine, request)
	if err != nil {
		return err
	}
	return printJSON(session)
}
