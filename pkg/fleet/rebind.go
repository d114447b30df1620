package fleet

import (
	"context"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Rebind gives a Machine that this node owns another credential, once that has
// logged in. It then ends the claim, and every login made with the old one.
func (f *Fleet) Rebind(ctx context.Context, by audit.Actor, nameOrID, credential string) (pendingOn string, err error) {
	machine, err := f.Catalog.Machine(ctx, nameOrID)
	if err != nil {
		return "", err
	}
	if machine.ProxyOnly {
		return "", problem.New(problem.ProxyOnly,
			"%q is proxy-only, so it has no credential to replace. To let the server log in there, re-enroll it with one.", machine.Name)
	}
	to, err := f.Catalog.Credential(ctx, credential)
	if err != nil || to.Name == machine.Credential {
		return "", err
	}
	o := f.find(machine.ID)
	if o == nil {
		return "", errChangingHands
	}
	rebinding := catalog.Rebinding(o.claim.Route, to)
	// Another node may have withdrawn this claim, or the caller's key.
	if err := f.Catalog.Rehearse(ctx, by, machine.ID, rebinding); err != nil {
		return "", err
	}
	if err := f.tryOut(ctx, o, to); err != nil {
		if o.claim.Context().Err() != nil {
			return "", errChangingHands
		}
		return "", err
	}
	return f.Withdraw(ctx, by, machine.ID.String(), rebinding)
}

func (f *Fleet) tryOut(ctx context.Context, o *owned, credential catalog.Credential) error {
	login, err := f.login(o.access, credential.Key)
	if err != nil {
		return err
	}
	if err := f.OwnSSHD.admit(o.claim.Machine, credential.AuthorizedKey); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	return f.trials.Prove(ctx, login, o.link.Dial)
}
