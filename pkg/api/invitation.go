package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/handout"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

type inviter func(context.Context, call) (catalog.Invitation, error)

// withCommands adds the lines to paste to an invitation. Without a public URL,
// only the client knows the scheme and the path by which it reached us.
func (s *Server) withCommands(obtain inviter) handler {
	return func(ctx context.Context, c call) (_ any, err error) {
		server := s.ownURL(ctx)
		// This comes first, so that its failure cannot lose a token.
		if server == nil && c.Query.Has("server") {
			if server, err = tunnel.ParseURL(c.Query.Get("server")); err != nil {
				return nil, problem.New(problem.Invalid, "The parameter server is not the Deployment's address: %v.", err)
			}
		}
		invitation, err := obtain(ctx, c)
		if server != nil {
			invitation.Command, invitation.ManualCommand = handout.Line(server, invitation.Token), handout.ManualLine(server)
		}
		return invitation, err
	}
}

func (c Client) invitation(ctx context.Context, path string, body any) (catalog.Invitation, error) {
	return request[catalog.Invitation](ctx, c, http.MethodPost, path+"?server="+url.QueryEscape(c.URL.String()), body)
}
