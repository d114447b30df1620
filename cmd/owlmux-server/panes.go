package main

import (
	"context"
	"io"
	"os"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
)

type sessionsList struct {
	Machine string `arg:"" help:"The Machine."`
	connection
	output
}

func (sessionsList) Help() string { return "Examples:\n\n  owlmux-server sessions list buildbox" }

func (c sessionsList) Run(ctx context.Context, client api.Client) error {
	sessions, err := client.Sessions(ctx, c.Machine)
	if err != nil {
		return err
	}
	return printList(c.output, sessions, "ID\tNAME\tWINDOWS\tCOMMAND", func(s tmuxhost.Session) []any {
		return []any{s.ID, s.Name, s.Windows, s.Command}
	})
}

type paneArguments struct {
	Machine string `arg:"" help:"The Machine."`
	Target  string `arg:"" help:"A session's name, for its active pane, or a pane id such as %3."`
}

type paneCapture struct {
	paneArguments
	History int  `placeholder:"ROWS" xor:"extent" help:"Also print this many rows of scrollback."`
	All     bool `xor:"extent" help:"Print the whole history too, with wrapped lines joined."`
	connection
	output
}

func (paneCapture) Help() string {
	return `Examples:

  owlmux-server pane capture buildbox build
  owlmux-server pane capture buildbox %3 --all > build.log`
}

func (c paneCapture) Run(ctx context.Context, client api.Client) error {
	client.TextOnly = !c.JSON
	capture, err := c.read(ctx, client)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(capture)
	}
	_, err = os.Stdout.WriteString(capture.Text)
	return err
}

func (c paneCapture) read(ctx context.Context, client api.Client) (workspace.Capture, error) {
	if c.All {
		return client.Transcript(ctx, c.Machine, c.Target)
	}
	return client.Capture(ctx, c.Machine, c.Target, c.History)
}

type paneSend struct {
	paneArguments
	TakeOver bool `help:"Type even if someone else has control, which they then lose."`
	connection
}

func (paneSend) Help() string {
	return `Examples:

  echo 'make test' | owlmux-server pane send buildbox build
  printf '\003' | owlmux-server pane send buildbox %3 --take-over`
}

func (c paneSend) Run(ctx context.Context, client api.Client) error {
	// One byte past the limit is enough for the server to refuse it all.
	keys, err := io.ReadAll(io.LimitReader(os.Stdin, api.MaxSend+1))
	if err != nil {
		return err
	}
	return client.Send(ctx, c.Machine, c.Target, keys, c.TakeOver)
}
