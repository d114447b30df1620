package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
)

func (c call) overseen(ctx context.Context, only *uuid.UUID) ([]attachments.Attachment, error) {
	filter := c.Caller.Overseen()
	filter.ID = only
	all, err := c.fleet.Book.List(ctx, filter)
	return slices.DeleteFunc(all, func(a attachments.Attachment) bool { return !c.Caller.Oversees(a.Key, access.On(a.MachineID)) }), err
}

func openAttachments(ctx context.Context, c call) (any, error) { return c.overseen(ctx, nil) }

func dismiss(ctx context.Context, c call) (any, error) {
	open, err := c.overseen(ctx, new(c.targetID()))
	if err != nil {
		return nil, err
	}
	if len(open) == 0 {
		return nil, problem.New(problem.NotFound, "No such attachment is open. `owlmux-server attachments list` shows their ids.")
	}
	revoked, err := c.fleet.Book.Dismiss(ctx, c.by(), open[0])
	return c.confirm(ctx, revoked, err)
}

// Attachments lists the caller's open attachments, and for an admin all in its scope.
func (c Client) Attachments(ctx context.Context) ([]attachments.Attachment, error) {
	return request[[]attachments.Attachment](ctx, c, http.MethodGet, "attachments", nil)
}

// Dismiss ends an attachment, and not its session.
func (c Client) Dismiss(ctx context.Context, attachment string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, pathOf("attachments", attachment), nil)
}
