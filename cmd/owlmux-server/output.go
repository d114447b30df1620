package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"github.com/owlmux/owlmux/pkg/problem"
)

// output is how a command prints its result.
type output struct {
	JSON bool `help:"Print JSON."`
}

func printJSON(value any) error {
	// This prints what encoding/json would, but indents as it goes.
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  ")), value)
}

// printList prints items as JSON, or as a table under a tab-separated header.
func printList[T any](o output, items []T, header string, row func(T) []any) error {
	if o.JSON {
		return printJSON(items)
	}
	// The table writes each cell, and its padding, apart.
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, header)
	var cells []string
	for _, item := range items {
		cells = cells[:0]
		for _, cell := range row(item) {
			cells = append(cells, problem.Printable(fmt.Sprint(cell)))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return errors.Join(table.Flush(), out.Flush())
}

// printOne prints an item as JSON, or as a table of one row.
func printOne(o output, item any, header string, row ...any) error {
	if o.JSON {
		return printJSON(item)
	}
	return printList(o, []any{item}, header, func(any) []any { return row })
}

// printOnce prints what holds a secret: as text for a person, and as JSON for anything else.
func (o output) printOnce(value any, format string, args ...any) error {
	if o.JSON || !term.IsTerminal(int(os.Stdout.Fd())) {
		return printJSON(value)
	}
	_, err := fmt.Printf(format, args...)
	return err
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
