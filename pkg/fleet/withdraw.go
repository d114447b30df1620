package fleet

import (
	"context"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
)

// Reenroll locks out a Machine's relay and issues a new token.
func (f *Fleet) Reenroll(ctx context.Context, by audit.Actor, nameOrID string, login catalog.Login) (invitation catalog.Invitation, err error) {
	invitation.PendingOn, err = f.Withdraw(ctx, by, nameOrID, catalog.Reenrollment(login, &invitation))
	return invitation, err
}

// Reissue gives a new token for a Machine that has not finished enrolling, and voids any enrollment under way.
func (f *Fleet) Reissue(ctx context.Context, by audit.Actor, nameOrID string, login catalog.Login) (invitation catalog.Invitation, err error) {
	invitation.PendingOn, err = f.Withdraw(ctx, by, nameOrID, catalog.Reissue(login, &invitation))
	return invitation, err
}

// Withdraw is best run by the owner, which bars its claim first. Any other node
// commits all the same, and leaves the claim to its owner or the lease. pendingOn
// names an owner that has yet to confirm.
func (f *Fleet) Withdraw(ctx context.Context, by audit.Actor, nameOrID string, w catalog.Withdrawal) (pendingOn string, err error) {
	// An owner without its database must say so while the node that asked can still commit.
	lookup, cancel := context.WithTimeout(ctx, f.Hops.Patience())
	defer cancel()
	machine, err := f.Catalog.Machine(lookup, nameOrID)
	if err != nil {
		return "", err
	}
	o := f.findClaimed(machine.ID)
	if o != nil {
		// Barring cannot be undone, so what would be refused must not get that far.
		if err := f.Catalog.Rehearse(lookup, by, machine.ID, w); err != nil {
			return "", err
		}
	}
	// From here on it must outlive the request.
	ctx, cancel = context.WithTimeout(f.Incarnation.Context(), queryTimeout)
	defer cancel()
	store := func() (err error) {
		pendingOn, err = f.Catalog.Withdraw(ctx, by, machine.ID, w)
		return err
	}
	if o != nil {
		o.quiesce()
		err = o.claim.Withdraw(w.Ending, store)
	} else {
		err = store()
	}
	if err != nil {
		return "", err
	}
	if pendingOn == "" {
		return "", nil
	}
	return f.awaitHolders(pendingOn, func() ([]attachments.Holder, error) {
		holder, err := f.Ledger.Unconfirmed(ctx, machine.ID)
		if holder == nil {
			return nil, err
		}
		return []attachments.Holder{{Name: pendingOn, PeerAddress: holder.PeerAddress}}, nil
	}), nil
}
