package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/attention"
)

func overview(ctx context.Context, c call) (any, error) { return c.machine.Overview(ctx) }

// Overview describes a Machine's sessions, and which need a person.
func (c Client) Overview(ctx context.Context, machine string) (attention.Overview, error) {
	return request[attention.Overview](ctx, c, http.MethodGet, machinePath(machine)+"/overview", nil)
}
