package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
)

// maxKeySpec has room for the largest scope.
const maxKeySpec = 1 << 20

// Me is what callers are told of themselves.
type Me struct {
	Name  string      `json:"name"`
	Role  access.Role `json:"role"`
	Proxy bool        `json:"proxy"`
	// Machines is nil for all.
	Machines  []Named    `json:"machines"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	Device    *uuid.UUID `json:"device,omitempty"`
	Link      *OwnLink   `json:"link,omitempty"`
}

// Named is a Machine in a scope.
type Named struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
}

// OwnLink is what a link's holder may know of it.
type OwnLink struct {
	ID uuid.UUID `json:"id"`
	access.Shared
}

func me(_ context.Context, c call) (any, error) {
	caller := c.Caller
	me := Me{Name: caller.Name, Role: caller.Role, Proxy: caller.Proxy, ExpiresAt: caller.ExpiresAt}
	if !caller.AllMachines {
		me.Machines = []Named{}
	}
	for id, name := range caller.Machines {
		me.Machines = append(me.Machines, Named{id, name})
	}
	slices.SortFunc(me.Machines, func(a, b Named) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	if caller.Link != nil {
		me.Name, me.Link = caller.Link.Name, &OwnLink{*caller.Ticket, *caller.Link}
	} else if caller.Role != access.Newcomer {
		me.Device = caller.Ticket
	}
	return me, nil
}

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

// hasten follows a change that may have marked attachments, unless it failed.
func (c call) hasten(ctx context.Context, revoked attachments.Revoked, failure error) (pendingOn string) {
	if failure != nil {
		return ""
	}
	// The caller may have just revoked itself.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return c.fleet.Hasten(ctx, revoked)
}

// confirm is the reply to such a change, if it has nothing else to say.
func (c call) confirm(ctx context.Context, revoked attachments.Revoked, failure error) (any, error) {
	return withdrawn(c.hasten(ctx, revoked, failure), failure)
}

// Me describes the caller.
func (c Client) Me(ctx context.Context) (Me, error) {
	return request[Me](ctx, c, http.MethodGet, "me", nil)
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
