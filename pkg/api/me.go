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
)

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

// Me describes the caller.
func (c Client) Me(ctx context.Context) (Me, error) {
	return request[Me](ctx, c, http.MethodGet, "me", nil)
}
