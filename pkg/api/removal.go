package api

import (
	"context"
	"time"

	"github.com/owlmux/owlmux/pkg/attachments"
)

// Removal says, if it is not empty, that a node has yet to confirm that access was taken back.
type Removal struct {
	PendingOn string `json:"pending_on"`
}

func withdrawn(pendingOn string, err error) (any, error) {
	if pendingOn == "" {
		return nil, err
	}
	return Removal{pendingOn}, nil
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
