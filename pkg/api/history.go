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

func transcript(ctx context.Context, c call) (any, error) {
	return c.inFormat(c.machine.Transcript(ctx, c.Query.Get("target")))
}

// inFormat can leave out the JSON, which for a long capture takes longer than tmux does.
func (c call) inFormat(capture workspace.Capture, err error) (any, error) {
	switch format := c.Query.Get("format"); {
	case format == "text":
		return plainText(capture.Text), err
	case err == nil && format != "" && format != "json":
		err = problem.New(problem.Invalid, "format must be json or text.")
	}
	return capture, err
}

// History returns a span of a pane as styled lines.
func (c Client) History(ctx context.Context, machine string, session tmuxhost.Identity, pane string, span tmuxctl.Span) (workspace.History, error) {
	query := url.Values{
		"session": {session.ID.String()}, "server": {session.Server}, "pane": {pane},
		"rows": {strconv.Itoa(span.Rows)}, "skip": {strconv.Itoa(span.Skip)},
	}
	return request[workspace.History](ctx, c, http.MethodGet, machinePath(machine)+"/history?"+query.Encode(), nil)
}

// Transcript returns all of a pane as plain text, with wrapped lines joined.
func (c Client) Transcript(ctx context.Context, machine, target string) (workspace.Capture, error) {
	return c.capture(ctx, machinePath(machine)+"/transcript?target="+url.QueryEscape(target))
}

func (c Client) capture(ctx context.Context, path string) (workspace.Capture, error) {
	if !c.TextOnly {
		return request[workspace.Capture](ctx, c, http.MethodGet, path, nil)
	}
	text, err := request[plainText](ctx, c, http.MethodGet, path+"&format=text", nil)
	return workspace.Capture{Text: string(text)}, err
}
