package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/version"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Deployment is what a client learns by signing in.
type Deployment struct {
	ID      uuid.UUID `json:"id"`
	Version string    `json:"version"`
	URL     string    `json:"url"`
}

// NewSession asks for a session. Every field may be left out.
type NewSession struct {
	Name string `json:"name"`
	Cols int    `json:"cols"`
	Rows int    `json:"rows"`
	// Dir and Command are as in [tmuxctl.Program].
	Dir     string   `json:"dir,omitempty"`
	Command []string `json:"command,omitempty"`
}

// Removal says, if it is not empty, that a Machine's owner has yet to confirm.
type Removal struct {
	PendingOn string `json:"pending_on"`
}

func (s *Server) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/v1/deployment":            {anyNode, http.StatusOK, maxJSON, s.deployment},
		"GET /api/v1/nodes":                 {anyNode, http.StatusOK, maxJSON, nodes},
		"POST /api/v1/nodes/{target}/drain": {anyNode, http.StatusAccepted, maxJSON, order(ownership.Drain)},
		"POST /api/v1/nodes/{target}/fence": {anyNode, http.StatusAccepted, maxJSON, order(ownership.Fence)},

		"GET /api/v1/machines":                    {anyLeased, http.StatusOK, maxJSON, machines},
		"POST /api/v1/machines":                   {anyLeased, http.StatusCreated, maxJSON, addMachine},
		"POST /api/v1/machines/{target}/reenroll": {ownerIfReachable, http.StatusCreated, maxJSON, reenroll},
		"DELETE /api/v1/machines/{target}":        {ownerIfReachable, http.StatusAccepted, maxJSON, removeMachine},

		"GET /api/v1/machines/{target}/overview":   {owner, http.StatusOK, maxJSON, overview},
		"GET /api/v1/machines/{target}/sessions":   {owner, http.StatusOK, maxJSON, sessions},
		"POST /api/v1/machines/{target}/sessions":  {owner, http.StatusCreated, maxJSON, newSession},
		"GET /api/v1/machines/{target}/capture":    {owner, http.StatusOK, maxJSON, capture},
		"GET /api/v1/machines/{target}/transcript": {owner, http.StatusOK, maxJSON, transcript},
		"GET /api/v1/machines/{target}/history":    {owner, http.StatusOK, maxJSON, history},
		"POST /api/v1/machines/{target}/wait":      {owner, http.StatusOK, maxWaitRequest, wait},
		"POST /api/v1/machines/{target}/send":      {owner, http.StatusNoContent, MaxSend, send},
	}
}

func (s *Server) deployment(_ context.Context, c call) (any, error) {
	deployment := Deployment{ID: c.fleet.Catalog.Deployment, Version: version.String()}
	if s.PublicURL != nil {
		deployment.URL = s.PublicURL.String()
	}
	return deployment, nil
}

func nodes(ctx context.Context, c call) (any, error) { return c.fleet.Ledger.Nodes(ctx) }

func order(orders ownership.Orders) func(context.Context, call) (any, error) {
	return func(ctx context.Context, c call) (any, error) { return c.fleet.Order(ctx, c.Target, orders) }
}

func machines(ctx context.Context, c call) (any, error) { return c.fleet.Catalog.Machines(ctx) }

func addMachine(ctx context.Context, c call) (any, error) {
	var spec catalog.Spec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	return c.fleet.Catalog.Add(ctx, spec)
}

func reenroll(ctx context.Context, c call) (any, error) { return c.fleet.Reenroll(ctx, c.Target) }

func removeMachine(ctx context.Context, c call) (any, error) {
	pendingOn, err := c.fleet.Remove(ctx, c.Target)
	if pendingOn == "" {
		return nil, err
	}
	return Removal{pendingOn}, nil
}

func sessions(ctx context.Context, c call) (any, error) { return c.machine.Sessions(ctx) }

func newSession(ctx context.Context, c call) (any, error) {
	var request NewSession
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	size := projection.Size{Cols: request.Cols, Rows: request.Rows}
	return c.machine.NewSession(ctx, request.Name, size, tmuxctl.Program{Dir: strings.TrimSpace(request.Dir), Command: request.Command})
}

func capture(ctx context.Context, c call) (any, error) {
	history, err := strconv.Atoi(cmp.Or(c.Query.Get("history"), "0"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "history must be a number of rows.")
	}
	return c.machine.Capture(ctx, c.Query.Get("target"), history)
}

func send(ctx context.Context, c call) (any, error) {
	takeOver, err := strconv.ParseBool(cmp.Or(c.Query.Get("take_over"), "false"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "take_over must be true or false.")
	}
	return nil, c.machine.Send(ctx, c.Query.Get("target"), c.Body, takeOver)
}
