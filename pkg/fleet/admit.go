package fleet

import (
	"context"

	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/problem"
)

// What one node asks of another on its own account. [Fleet.Answer] answers.
const (
	// Probe asks an owner to give up a Machine if its link is silent.
	Probe = "probe"
	// Wake asks a node to ask the database for the news now. It carries none itself.
	Wake = "wake"
)

var errNotTheOwner = problem.New(problem.OwnerUnreachable, "the node at that address has been restarted or fenced, or is another node")

// Admit checks a pass against this incarnation and its claim, with no query.
// What it admits is served here, or not at all.
func (f *Fleet) Admit(pass hop.Pass) (Way, error) {
	if pass.Purpose == Wake {
		return Way{}, nil
	}
	if pass.To != f.Incarnation.ID() || f.Incarnation.Check() != nil {
		return Way{}, errNotTheOwner
	}
	o := f.findClaimed(pass.Machine)
	if o == nil || o.claim.Epoch != pass.Epoch {
		return Way{}, errChangingHands
	}
	return o.way(), nil
}

// Answer serves an admitted [Probe] or [Wake]. The reply is empty unless a Machine was given up.
func (f *Fleet) Answer(ctx context.Context, pass hop.Pass) []byte {
	if pass.Purpose == Wake {
		f.Book.Ask()
		_ = f.Incarnation.Renew() // the regular renewals go on
	} else if f.dropIfSilent(ctx, pass.Machine) {
		return []byte("dropped")
	}
	return nil
}
