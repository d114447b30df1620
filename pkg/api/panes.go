package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

func capture(ctx context.Context, c call) (any, error) {
	history, err := strconv.Atoi(cmp.Or(c.Query.Get("history"), "0"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "history must be a number of rows.")
	}
	return c.inFormat(c.machine.Capture(ctx, c.Query.Get("target"), history))
}

func (s *Server) send(ctx context.Context, c call) (any, error) {
	takeOver, err := strconv.ParseBool(cmp.Or(c.Query.Get("take_over"), "false"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "take_over must be true or false.")
	}
	target, detail := c.Query.Get("target"), map[string]any{"bytes_in": len(c.Body), "take_over": takeOver}
	return nil, s.attempt(ctx, c, "pane.send", target, detail, func() error { return c.machine.Send(ctx, target, c.Body, takeOver) })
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

// Capture returns a pane's text.
func (c Client) Capture(ctx context.Context, machine, target string, history int) (workspace.Capture, error) {
	query := url.Values{"target": {target}, "history": {strconv.Itoa(history)}}
	return c.capture(ctx, machinePath(machine)+"/capture?"+query.Encode())
}

// Send types keys into a pane.
func (c Client) Send(ctx context.Context, machine, target string, keys []byte, takeOver bool) error {
	query := url.Values{"target": {target}, "take_over": {strconv.FormatBool(takeOver)}}
	_, err := request[struct{}](ctx, c, http.MethodPost, machinePath(machine)+"/send?"+query.Encode(), keys)
	return err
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
