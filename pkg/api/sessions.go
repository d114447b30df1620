package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/tmuxctl"
)

// NewSession asks for a session. Every field may be left out.
type NewSession struct {
	Name string `json:"name"`
	Cols int    `json:"cols"`
	Rows int    `json:"rows"`
	// Dir and Command are as in [tmuxctl.Program].
	Dir     string   `json:"dir,omitempty"`
	Command []string `json:"command,omitempty"`
}

func sessions(ctx context.Context, c call) (any, error) { return c.machine.Sessions(ctx) }

func (s *Server) newSession(ctx context.Context, c call) (session any, err error) {
	var request NewSession
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	size := projection.Size{Cols: request.Cols, Rows: request.Rows}
	err = s.attempt(ctx, c, "session.create", request.Name, nil, func() (err error) {
		session, err = c.machine.NewSession(ctx, request.Name, size, tmuxctl.Program{Dir: strings.TrimSpace(request.Dir), Command: request.Command})
		return err
	})
	return session, err
}

// Sessions lists a Machine's sessions.
func (c Client) Sessions(ctx context.Context, machine string) ([]tmuxhost.Session, error) {
	return request[[]tmuxhost.Session](ctx, c, http.MethodGet, machinePath(machine)+"/sessions", nil)
}

// NewSession creates a session.
func (c Client) NewSession(ctx context.Context, machine string, session NewSession) (tmuxhost.Session, error) {
	return request[tmuxhost.Session](ctx, c, http.MethodPost, machinePath(machine)+"/sessions", session)
}
