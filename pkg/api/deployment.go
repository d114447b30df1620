package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/version"
)

// Deployment is what a client learns by signing in.
type Deployment struct {
	ID      uuid.UUID `json:"id"`
	Version string    `json:"version"`
	URL     string    `json:"url"`
}

func (s *Server) deployment(ctx context.Context, c call) (any, error) {
	deployment := Deployment{ID: c.fleet.Catalog.Deployment, Version: version.String()}
	if own := s.ownURL(ctx); own != nil {
		deployment.URL = own.String()
	}
	return deployment, nil
}

type frontKey struct{}

// ThroughSideDoor marks the context of a listener whose own address is of no use to others. front is the one to give them.
func ThroughSideDoor(ctx context.Context, front func() *url.URL) context.Context {
	return context.WithValue(ctx, frontKey{}, front)
}

// ownURL is the address to give others, or nil if the one that the client used is the best there is.
func (s *Server) ownURL(ctx context.Context) *url.URL {
	if front, ok := ctx.Value(frontKey{}).(func() *url.URL); ok && s.PublicURL == nil {
		return front()
	}
	return s.PublicURL
}

// Deployment describes the server.
func (c Client) Deployment(ctx context.Context) (Deployment, error) {
	return request[Deployment](ctx, c, http.MethodGet, "deployment", nil)
}
