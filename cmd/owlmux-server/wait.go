package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/cli"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

type paneWait struct {
	paneArguments
	Pattern   string        `xor:"for" required:"" placeholder:"REGEX" help:"Wait until the screen or the history matches, and print that line. ^ and $ match at each line."`
	Quiet     time.Duration `xor:"for" required:"" placeholder:"DURATION" help:"Wait until the pane has not changed for this long, such as 2s."`
	SinceSend bool          `help:"Ignore the text that was there before the last \"pane send\" to this pane."`
	Timeout   time.Duration `default:"10m" help:"Give up after this long. With 0, look once."`
	connection
	output
}

func (paneWait) Help() string {
	return `The exit status is 0 on a match or on quiet, 2 on the timeout, 3 if the pane's program has exited, 4 if there is no such pane, and 1 on any other failure.

Examples:

  owlmux-server pane wait buildbox build --since-send --pattern '^(ok|FAIL)'
  owlmux-server pane wait buildbox %3 --quiet 2s --timeout 1m`
}

func (c paneWait) Run(ctx context.Context, client api.Client) error {
	if c.Quiet > 0 && c.Quiet > c.Timeout {
		return problem.New(problem.Invalid, "%s of quiet cannot pass within the timeout of %s. Give a longer --timeout.", c.Quiet, c.Timeout)
	}
	result, err := client.Wait(ctx, c.Machine, workspace.WaitRequest{
		Target: c.Target, Pattern: strings.TrimRight(c.Pattern, "\r\n"), SinceSend: c.SinceSend,
		Quiet: workspace.Seconds(c.Quiet.Seconds()), Timeout: workspace.Seconds(c.Timeout.Seconds()),
	})
	switch {
	case err != nil:
	case c.JSON:
		err = printJSON(result)
	case result.Match != nil:
		_, err = fmt.Println(result.Line)
	}
	if err != nil {
		return err
	}
	return c.verdict(result)
}

func (c paneWait) verdict(result workspace.WaitResult) error {
	switch {
	case result.Outcome == workspace.TimedOut:
		return cli.Exit(2, "still waiting on %s after %s; look with `pane capture`, or give a longer --timeout", result.Pane, c.Timeout)
	case result.Outcome == workspace.Exited && result.ExitStatus != nil:
		return cli.Exit(3, "the program in %s has exited with status %d", result.Pane, *result.ExitStatus)
	case result.Outcome == workspace.Exited:
		return cli.Exit(3, "the program in %s has ended", result.Pane)
	case result.Outcome == workspace.Gone:
		return cli.Exit(4, "there is no pane or session %.300q, or it has closed; see `sessions list`", c.Target)
	}
	return nil
}
