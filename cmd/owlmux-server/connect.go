package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/node"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// connection is how an operator's command finds a node.
type connection struct {
	Server   string        `placeholder:"URL" help:"The node to ask, with the key in OWLMUX_API_KEY. Without it, the local one."`
	Data     string        `default:"${data}" type:"path" help:"The local node's data directory."`
	RetryFor time.Duration `default:"3s" help:"How long to keep trying while the server says that nothing was done, and when to try again."`
}

// ProvideClient gives each command its client, through kong.
func (c connection) ProvideClient() (api.Client, error) {
	local, _ := node.ReadFile(c.Data, node.AddressFile)
	address := c.Server
	if address == "" {
		if address = local; address == "" {
			return api.Client{}, fmt.Errorf("no server has run in %s; start one with `owlmux-server serve`, or give --server or --data", c.Data)
		}
	}
	server, err := tunnel.ParseURL(address)
	if err != nil {
		return api.Client{}, fmt.Errorf("--server: %w", err)
	}
	key := environment("OWLMUX_API_KEY")
	// The local key goes to no other server.
	if key == "" && server.String() == local {
		key, _ = node.ReadFile(c.Data, node.APIKeyFile)
	}
	if key == "" || strings.ContainsFunc(key, unicode.IsControl) {
		return api.Client{}, fmt.Errorf("set OWLMUX_API_KEY to the API key of %s, on one line", server)
	}
	return api.Client{URL: server, Key: key, RetryFor: c.RetryFor}, nil
}

// output is how a command prints its result.
type output struct {
	JSON bool `help:"Print JSON."`
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printList prints items as JSON, or as a table under a tab-separated header.
func printList[T any](o output, items []T, header string, row func(T) []any) error {
	if o.JSON {
		return printJSON(items)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, header)
	for _, item := range items {
		var cells []string
		for _, cell := range row(item) {
			cells = append(cells, printable(fmt.Sprint(cell)))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps a Machine's words from driving the operator's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

// describe adds a problem's code, for scripts and for searching the docs.
func describe(err error) string {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return fmt.Sprintf("%s [%s]", printable(err.Error()), p.Code)
	}
	return err.Error()
}
