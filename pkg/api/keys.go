package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/access"
)

// maxKeySpec has room for the largest scope.
const maxKeySpec = 1 << 20

func (s *Server) keys(ctx context.Context, _ call) (any, error) { return s.Access.Keys(ctx) }

func (s *Server) addKey(ctx context.Context, c call) (any, error) {
	var spec access.KeySpec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	return s.Access.AddKey(ctx, c.by(), spec)
}

func (s *Server) changeKey(ctx context.Context, c call) (any, error) {
	var spec access.KeySpec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	key, revoked, err := s.Access.ChangeKey(ctx, c.by(), c.Target, spec)
	key.PendingOn = c.hasten(ctx, revoked, err)
	return key, err
}

func (s *Server) replaceKey(ctx context.Context, c call) (any, error) {
	key, revoked, err := s.Access.ReplaceKey(ctx, c.by(), c.Target)
	key.PendingOn = c.hasten(ctx, revoked, err)
	return key, err
}

func (s *Server) revokeKey(ctx context.Context, c call) (any, error) {
	revoked, err := s.Access.RevokeKey(ctx, c.by(), c.Target)
	return c.confirm(ctx, revoked, err)
}

// Keys lists the named keys.
func (c Client) Keys(ctx context.Context) ([]access.Key, error) {
	return request[[]access.Key](ctx, c, http.MethodGet, "keys", nil)
}

// AddKey makes a key, and returns it with its secret.
func (c Client) AddKey(ctx context.Context, spec access.KeySpec) (access.Key, error) {
	return request[access.Key](ctx, c, http.MethodPost, "keys", spec)
}

// ChangeKey changes what spec names.
func (c Client) ChangeKey(ctx context.Context, key string, spec access.KeySpec) (access.Key, error) {
	return request[access.Key](ctx, c, http.MethodPatch, pathOf("keys", key), spec)
}

// ReplaceKey gives a key a new secret, and ends its attachments, devices and links.
func (c Client) ReplaceKey(ctx context.Context, key string) (access.Key, error) {
	return request[access.Key](ctx, c, http.MethodPost, pathOf("keys", key)+"/replace", nil)
}

// RevokeKey deletes a key, and ends its attachments, devices and links.
func (c Client) RevokeKey(ctx context.Context, key string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, pathOf("keys", key), nil)
}
