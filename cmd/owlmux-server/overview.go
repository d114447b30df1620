package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/cli"
	"github.com/owlmux/owlmux/pkg/problem"
)

const machinesAtOnce = 16

type overviewCommand struct {
	Machines []string `arg:"" optional:"" name:"machine" help:"The Machines. Without any, all but the disabled and the proxy-only."`
	Limit    uint16   `apart:"" default:"200" help:"The most Machines to read when none is named, online ones first. Each takes an SSH login. 0 is all."`
	connection
	output
}

// machineOverview has a Machine's sessions, or the reason why not.
type machineOverview struct {
	Machine string `json:"machine"`
	attention.Overview
	Problem *problem.Problem `json:"problem,omitempty"`
}

func (overviewCommand) Help() string {
	return `Examples:

  owlmux-server overview
  owlmux-server overview buildbox laptop --json`
}

func (c overviewCommand) Run(ctx context.Context, client api.Client) error {
	names := c.Machines
	if len(names) == 0 {
		machines, err := client.Machines(ctx)
		if err != nil {
			return err
		}
		names = c.choose(machines)
	}
	overviews := make([]machineOverview, len(names))
	var asking errgroup.Group
	asking.SetLimit(machinesAtOnce)
	for i, name := range names {
		asking.Go(func() (err error) {
			overviews[i], err = askOverview(ctx, client, name, len(c.Machines) == 0)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(overviews)
	}
	return printOverviews(overviews)
}

// choose keeps the order of the list.
func (c overviewCommand) choose(machines []catalog.Machine) (names []string) {
	machines = slices.DeleteFunc(machines, func(m catalog.Machine) bool { return m.State == catalog.Disabled || m.ProxyOnly })
	limit, online := len(machines), 0
	if c.Limit > 0 && int(c.Limit) < limit {
		limit = int(c.Limit)
		fmt.Fprintf(os.Stderr, "owlmux-server: This is %d of %d Machines. Name the ones that you want, or raise --limit.\n", limit, len(machines))
	}
	for _, m := range machines {
		if m.Online {
			online++
		}
	}
	room := map[bool]int{true: limit, false: limit - online}
	for _, m := range machines {
		if room[m.Online]--; room[m.Online] >= 0 {
			names = append(names, m.Name)
		}
	}
	return names
}

// askOverview fails on a Machine's problem only if the user named that Machine.
func askOverview(ctx context.Context, client api.Client, machine string, mayFail bool) (machineOverview, error) {
	overview, err := client.Overview(ctx, machine)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && mayFail {
		return machineOverview{machine, attention.Overview{Sessions: []attention.Session{}}, refusal}, nil
	}
	return machineOverview{Machine: machine, Overview: overview}, err
}

func printOverviews(overviews []machineOverview) error {
	var needy, others [][]any
	for _, m := range overviews {
		if m.Problem != nil {
			fmt.Fprintf(os.Stderr, "owlmux-server: %s: %s\n", m.Machine, cli.Describe(m.Problem))
		}
		for _, s := range m.Sessions {
			row := []any{m.Machine, s.Name, s.Pane, s.Command, m.Time.Sub(s.Activity).Round(time.Second)}
			if mark := s.NeedsYou; mark != nil {
				needy = append(needy, append(row, strings.TrimSuffix(string(mark.Reason)+": "+mark.Text, ": ")))
			} else {
				others = append(others, append(row, "-"))
			}
		}
	}
	return printList(output{}, slices.Concat(needy, others), "MACHINE\tSESSION\tPANE\tCOMMAND\tIDLE\tNEEDS YOU", func(row []any) []any { return row })
}
