package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/cli"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
)

const (
	exitUnfinished = 2
	// trialRest covers the server's pause after failed logins on a host.
	trialRest = 12 * time.Second
)

type credentialsRotate struct {
	namedCredential
	Replacement *string `placeholder:"NAME" help:"What to call the replacement, if not NAME-2 and so on."`
	output
}

func (credentialsRotate) Help() string {
	return `On a terminal it waits while you add the new line to each Machine. Otherwise it tries each once, and exits with 2 if any is left.

Examples:

  owlmux-server credentials rotate default`
}

// rotation is how far one has come.
type rotation struct {
	Old         catalog.Credential `json:"old"`
	Replacement catalog.Credential `json:"replacement"`
	Rebound     []string           `json:"rebound"`
	Left        []unrebound        `json:"left"`
	Retired     bool               `json:"retired"`
}

type unrebound struct {
	Machine string           `json:"machine"`
	Problem *problem.Problem `json:"problem"`
}

func (c credentialsRotate) Run(ctx context.Context, client api.Client) (err error) {
	r := rotation{Rebound: []string{}}
	if r.Old, err = c.find(ctx, client); err != nil {
		return err
	}
	if r.Replacement, err = client.RotateCredential(ctx, r.Old.ID.String(), api.Rotation{Name: c.Replacement}); err != nil {
		return err
	}
	var out io.Writer = os.Stdout
	if c.JSON {
		out = io.Discard
	}
	attended := !c.JSON && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	// A line that nobody has seen yet is in no file, so waiting for a turn to try it is of no use.
	if attended || r.Old.ReplacedBy != "" {
		client.RetryFor = max(client.RetryFor, trialRest)
	}
	if err := r.moveMachines(ctx, client, out, attended); err != nil {
		return err
	}
	if len(r.Left) == 0 {
		if err := client.RetireCredential(ctx, r.Old.ID.String()); err != nil {
			return err
		}
		r.Retired = true
		_, _ = fmt.Fprintf(out, "\n%s is retired. Delete its line from each Machine's ~/.ssh/authorized_keys:\n\n  %s\n\n", r.Old.Name, r.Old.AuthorizedKey)
	}
	if c.JSON {
		err = printJSON(r)
	}
	if err != nil || r.Retired {
		return err
	}
	return cli.Exit(exitUnfinished, "Machines still on %s: %d. Run this command again to go on. "+
		"One that cannot come online moves with `owlmux-server machines reenroll NAME --credential %s`",
		r.Old.Name, len(r.Left), shellword.Quote(r.Replacement.Name))
}

// moveMachines makes one round, or with a person there as many as they ask for.
func (r *rotation) moveMachines(ctx context.Context, client api.Client, out io.Writer, attended bool) error {
	machines, err := r.remaining(ctx, client)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "%s replaces %s. Its line for ~/.ssh/authorized_keys:\n\n  %s\n\n", r.Replacement.Name, r.Old.Name, r.Replacement.AuthorizedKey)
	r.Left = []unrebound{}
	if !attended || len(machines) == 0 {
		return r.rebind(ctx, client, out, machines)
	}
	for _, machine := range machines {
		_, _ = fmt.Fprintf(out, "  %s (%s)\n", machine.Name, machine.User)
	}
	for answers := bufio.NewScanner(os.Stdin); ; {
		_, _ = fmt.Fprint(out, "\nAdd the line on those Machines; the --local one needs none. Their tabs will detach.\n"+
			"Press Enter to rebind them, or Ctrl-C to go on later with the same command: ")
		if !answers.Scan() {
			return cli.Exit(exitUnfinished, "the rotation is unfinished; run this command again to go on")
		}
		if machines, err = r.remaining(ctx, client); err == nil {
			err = r.rebind(ctx, client, out, machines)
		}
		if err != nil || len(r.Left) == 0 {
			return err
		}
	}
}

func (r *rotation) remaining(ctx context.Context, client api.Client) ([]catalog.Machine, error) {
	machines, err := client.Machines(ctx)
	return slices.DeleteFunc(machines, func(m catalog.Machine) bool { return m.Credential != r.Old.Name }), err
}

func (r *rotation) rebind(ctx context.Context, client api.Client, out io.Writer, machines []catalog.Machine) error {
	failures := make([]error, len(machines))
	var asking errgroup.Group
	asking.SetLimit(machinesAtOnce)
	for i, machine := range machines {
		asking.Go(func() error {
			_, err := client.Rebind(ctx, machine.ID.String(), r.Replacement.ID.String())
			if _, refused := errors.AsType[*problem.Problem](err); refused {
				failures[i], err = err, nil
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	r.Left = r.Left[:0]
	for i, machine := range machines {
		if failures[i] == nil {
			r.Rebound = append(r.Rebound, machine.Name)
			_, _ = fmt.Fprintf(out, "  %s: rebound\n", machine.Name)
		} else {
			r.Left = append(r.Left, unrebound{machine.Name, problem.From(failures[i])})
			_, _ = fmt.Fprintf(out, "  %s: %s\n", machine.Name, cli.Describe(failures[i]))
		}
	}
	return nil
}
