package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/tmuxctl"
)

func history(ctx context.Context, c call) (any, error) {
	session := tmuxhost.Identity{Server: c.Query.Get("server")}
	var pane tmuxctl.PaneID
	rows, badRows := strconv.Atoi(c.Query.Get("rows"))
	skip, badSkip := strconv.Atoi(cmp.Or(c.Query.Get("skip"), "0"))
	if errors.Join(badRows, badSkip, session.ID.UnmarshalText([]byte(c.Query.Get("session"))), pane.UnmarshalText([]byte(c.Query.Get("pane")))) != nil {
		return nil, problem.New(problem.Invalid, "Give a session such as $1, its server, a pane such as %%3 and a number of rows, each URL-encoded. See docs/api.md.")
	}
	return c.machine.History(ctx, session, pane, tmuxctl.Span{Rows: rows, Skip: skip})
}

// History returns a span of a pane as styled lines.
func (c Client) History(ctx context.Context, machine string, session tmuxhost.Identity, pane string, span tmuxctl.Span) (workspace.History, error) {
	query := url.Values{
		"session": {session.ID.String()}, "server": {session.Server}, "pane": {pane},
		"rows": {strconv.Itoa(span.Rows)}, "skip": {strconv.Itoa(span.Skip)},
	}
	return request[workspace.History](ctx, c, http.MethodGet, machinePath(machine)+"/history?"+query.Encode(), nil)
}
