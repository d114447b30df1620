package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// confirmWait is how long another node gets to act, before the reply says that it has yet to.
	confirmWait = 500 * time.Millisecond
	confirmPoll = 20 * time.Millisecond
)

// Reenroll locks out a Machine's relay and issues a new token.
func (f *Fleet) Reenroll(ctx context.Context, nameOrID string) (invitation catalog.Invitation, err error) {
	cause := problem.New(problem.Unreachable, "This Machine is being enrolled again. Its sessions are not affected.")
	pendingOn, err := f.withdraw(ctx, nameOrID, cause, func(ctx context.Context, id uuid.UUID) (owner string, err error) {
		invitation, err = f.Catalog.Reenroll(ctx, id)
		return invitation.PendingOn, err
	})
	invitation.PendingOn = pendingOn
	return invitation, err
}

// Remove forgets a Machine. pendingOn names an owner that has yet to confirm.
func (f *Fleet) Remove(ctx context.Context, nameOrID string) (pendingOn string, err error) {
	cause := problem.New(problem.NotFound, "This Machine was removed from OwlMux. Its sessions are still running.")
	return f.withdraw(ctx, nameOrID, cause, f.Catalog.Remove)
}

// withdraw is best run by the owner, which bars its claim first. Any other node
// commits all the same, and leaves the claim to its owner or the lease.
func (f *Fleet) withdraw(ctx context.Context, nameOrID string, cause error, commit func(context.Context, uuid.UUID) (owner string, err error)) (pendingOn string, err error) {
	// An owner without its database must say so while the node that asked can still commit.
	lookup, cancel := context.WithTimeout(ctx, f.Hops.Patience())
	defer cancel()
	machine, err := f.Catalog.Machine(lookup, nameOrID)
	if err != nil {
		return "", err
	}
	// From here on it must outlive the request.
	ctx, cancel = context.WithTimeout(f.Incarnation.Context(), queryTimeout)
	defer cancel()
	store := func() (err error) {
		pendingOn, err = commit(ctx, machine.ID)
		return err
	}
	if o := f.findClaimed(machine.ID); o != nil {
		o.quiesce()
		err = o.claim.Withdraw(cause, store)
	} else {
		err = store()
	}
	if errors.Is(err, ownership.ErrStale) {
		return "", problem.New(problem.NotFound, "%q has just been removed.", machine.Name)
	}
	if err != nil {
		return "", err
	}
	return f.awaitConfirmation(ctx, machine.ID, pendingOn), nil
}

// awaitConfirmation returns the node that still has the withdrawn claim, if any.
// The change is stored, so a query that fails can only leave it pending.
func (f *Fleet) awaitConfirmation(ctx context.Context, machine uuid.UUID, pendingOn string) string {
	for start, woken := time.Now(), false; pendingOn != "" && time.Since(start) < confirmWait; time.Sleep(confirmPoll) {
		holder, err := f.Ledger.Unconfirmed(ctx, machine)
		if err != nil {
			break
		}
		if holder == nil {
			return ""
		}
		if !woken {
			woken = true
			f.wake(holder.PeerAddress)
		}
	}
	return pendingOn
}
