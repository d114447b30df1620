package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
)

// NewLink asks for a link. Only the session is needed.
type NewLink struct {
	// Session is a name or an id. With Server it is an id, and means that very session.
	Session   string `json:"session"`
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	ExpiresIn int64  `json:"expires_in,omitempty"`
}

func (s *Server) addLink(ctx context.Context, c call) (any, error) {
	var request NewLink
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	sessions, err := c.machine.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	session, err := request.choose(sessions)
	if err != nil {
		return nil, err
	}
	return s.Access.AddLink(ctx, c.Caller, access.Shared{
		Name: request.Name, Machine: c.machineID, Session: sessionOf(session.Identity), SessionName: problem.Label(session.Name),
	}, request.ExpiresIn)
}

func (l NewLink) choose(sessions []tmuxhost.Session) (tmuxhost.Session, error) {
	if l.Server == "" {
		return tmuxhost.Called(l.Session, sessions)
	}
	for _, session := range sessions {
		if sessionOf(session.Identity) == (access.Session{ID: l.Session, Server: l.Server}) {
			return session, nil
		}
	}
	return tmuxhost.Session{}, problem.New(problem.NotFound, "That session has ended, so no link was made. Choose one from the list.")
}

func sessionOf(identity tmuxhost.Identity) access.Session {
	return access.Session{ID: identity.ID.String(), Server: identity.Server}
}

func (s *Server) links(ctx context.Context, c call) (any, error) {
	return s.Access.Links(ctx, c.Caller)
}

func (s *Server) revokeLink(ctx context.Context, c call) (any, error) {
	revoked, err := s.Access.RevokeLink(ctx, c.Caller, c.targetID())
	return c.confirm(ctx, revoked, err)
}

// AddLink shares a session, and returns the link with its token.
func (c Client) AddLink(ctx context.Context, machine string, link NewLink) (access.Link, error) {
	return request[access.Link](ctx, c, http.MethodPost, machinePath(machine)+"/links", link)
}

// Links lists the caller's links, and for an admin all in its scope.
func (c Client) Links(ctx context.Context) ([]access.Link, error) {
	return request[[]access.Link](ctx, c, http.MethodGet, "links", nil)
}

// RevokeLink ends a link.
func (c Client) RevokeLink(ctx context.Context, link string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, pathOf("links", link), nil)
}
