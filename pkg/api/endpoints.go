package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/version"
	"github.com/owlmux/owlmux/pkg/workspace"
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
}

func (s *Server) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/v1/deployment": {http.StatusOK, queryTimeout, s.deployment},
		"GET /api/v1/nodes": {http.StatusOK, queryTimeout, func(_ *fleet.Fleet, r *http.Request) (any, error) {
			return s.Ledger.Nodes(r.Context())
		}},
		"GET /api/v1/machines": {http.StatusOK, queryTimeout, func(_ *fleet.Fleet, r *http.Request) (any, error) {
			return s.Catalog.Machines(r.Context())
		}},
		"POST /api/v1/machines": {http.StatusCreated, queryTimeout, s.addMachine},
		"POST /api/v1/machines/{machine}/reenroll": {http.StatusCreated, queryTimeout, func(f *fleet.Fleet, r *http.Request) (any, error) {
			return f.Reenroll(r.Context(), r.PathValue("machine"))
		}},
		"DELETE /api/v1/machines/{machine}": {http.StatusNoContent, queryTimeout, func(f *fleet.Fleet, r *http.Request) (any, error) {
			return nil, f.Remove(r.Context(), r.PathValue("machine"))
		}},
		"GET /api/v1/machines/{machine}/sessions": onMachine(http.StatusOK, func(m *workspace.Machine, r *http.Request) (any, error) {
			return m.Sessions(r.Context())
		}),
		"POST /api/v1/machines/{machine}/sessions": onMachine(http.StatusCreated, newSession),
		"GET /api/v1/machines/{machine}/capture":   onMachine(http.StatusOK, capture),
		"POST /api/v1/machines/{machine}/send":     onMachine(http.StatusNoContent, send),
	}
}

// onMachine is an endpoint that only the Machine's owner can serve.
func onMachine(status int, handle func(*workspace.Machine, *http.Request) (any, error)) endpoint {
	return endpoint{status, requestTimeout, func(f *fleet.Fleet, r *http.Request) (any, error) {
		m, err := f.Workspace(r.Context(), r.PathValue("machine"))
		if err != nil {
			return nil, err
		}
		return handle(m, r)
	}}
}

func (s *Server) deployment(*fleet.Fleet, *http.Request) (any, error) {
	deployment := Deployment{ID: s.Catalog.Deployment, Version: version.String()}
	if s.PublicURL != nil {
		deployment.URL = s.PublicURL.String()
	}
	return deployment, nil
}

func (s *Server) addMachine(_ *fleet.Fleet, r *http.Request) (any, error) {
	var spec catalog.Spec
	if err := readJSON(r, &spec); err != nil {
		return nil, err
	}
	return s.Catalog.Add(r.Context(), spec)
}

func newSession(m *workspace.Machine, r *http.Request) (any, error) {
	var request NewSession
	if err := readJSON(r, &request); err != nil {
		return nil, err
	}
	return m.NewSession(r.Context(), request.Name, projection.Size{Cols: cmp.Or(request.Cols, 80), Rows: cmp.Or(request.Rows, 24)})
}

func capture(m *workspace.Machine, r *http.Request) (any, error) {
	query := r.URL.Query()
	history, err := strconv.Atoi(cmp.Or(query.Get("history"), "0"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "history must be a number of rows.")
	}
	return m.Capture(r.Context(), query.Get("target"), history)
}

func send(m *workspace.Machine, r *http.Request) (any, error) {
	query := r.URL.Query()
	takeOver, err := strconv.ParseBool(cmp.Or(query.Get("take_over"), "false"))
	if err != nil {
		return nil, problem.New(problem.Invalid, "take_over must be true or false.")
	}
	keys, err := readBody(r, MaxSend)
	if err != nil {
		return nil, err
	}
	return nil, m.Send(r.Context(), query.Get("target"), keys, takeOver)
}
