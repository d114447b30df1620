package fleet

import (
	"context"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
)

// guestBurst lets a link's whole audience in at once. Whoever holds a link may be a stranger, and each attachment costs an audit entry.
const guestBurst = 512

// Attach admits an attachment to a Machine that this node owns. It ends with the claim, if not before.
func (f *Fleet) Attach(way Way, kind attachments.Kind, by audit.Actor, session string) (*attachments.Record, error) {
	if way.owned.access.ProxyOnly && kind != attachments.Proxy {
		return nil, target.ErrProxyOnly
	}
	if kind == attachments.Link && !way.owned.guests.allow(*by.Ticket, guestBurst) {
		return nil, problem.New(problem.RateLimited, "This link is being opened too often. Wait a moment.").After(paceEvery)
	}
	claim := way.owned.claim
	ctx, cancel := context.WithTimeout(claim.Context(), queryTimeout)
	defer cancel()
	record, err := f.Book.Open(ctx, attachments.Opening{
		Kind: kind, By: by, Machine: claim.Machine, Incarnation: f.Incarnation.ID(), Epoch: claim.Epoch, Session: session,
	})
	if err != nil {
		if barred := context.Cause(claim.Context()); barred != nil {
			err = barred
		}
		return nil, err
	}
	stop := context.AfterFunc(claim.Context(), func() { _ = record.End(context.Cause(claim.Context())) })
	context.AfterFunc(record.Context(), func() { stop() })
	return record, nil
}
