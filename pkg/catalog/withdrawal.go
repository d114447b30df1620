package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Withdrawal is a change to a Machine that ends all access under its present revision.
type Withdrawal struct {
	// Ending is what its attachments end with.
	Ending attachments.Ending
	// apply is given the Machine as it was.
	apply func(context.Context, pgx.Tx, Access) (audit.Entry, error)
}

func (w Withdrawal) store(ctx context.Context, tx pgx.Tx, old Access) (owner string, entry audit.Entry, err error) {
	if owner, err = ownership.Revise(ctx, tx, old.Machine); err != nil {
		return "", entry, err
	}
	if _, err := attachments.RevokeMachine(ctx, tx, old.Machine, w.Ending); err != nil {
		return "", entry, err
	}
	entry, err = w.apply(ctx, tx, old)
	return owner, entry, err
}

// Withdraw stores the change under a new revision, and names the node that had the claim.
func (c *Catalog) Withdraw(ctx context.Context, by audit.Actor, id uuid.UUID, w Withdrawal) (owner string, err error) {
	err = c.changeMachine(ctx, by, id, func(tx pgx.Tx, old Access) (entry audit.Entry, err error) {
		owner, entry, err = w.store(ctx, tx, old)
		return entry, err
	})
	return owner, err
}

var errRehearsed = errors.New("the withdrawal would succeed")

// Rehearse gives the refusal that [Catalog.Withdraw] would give now, and stores nothing.
func (c *Catalog) Rehearse(ctx context.Context, by audit.Actor, id uuid.UUID, w Withdrawal) error {
	err := c.changeMachine(ctx, by, id, func(tx pgx.Tx, old Access) (audit.Entry, error) {
		_, _, err := w.store(ctx, tx, old)
		return audit.Entry{}, cmp.Or(err, errRehearsed)
	})
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

// Removal deletes a Machine.
func Removal() Withdrawal {
	return Withdrawal{attachments.MachineRemoved, func(ctx context.Context, tx pgx.Tx, old Access) (audit.Entry, error) {
		_, err := tx.Exec(ctx, `DELETE FROM machines WHERE id = $1`, old.Machine)
		return audit.Entry{Action: "machine.remove"}, err
	}}
}

// Disabling shuts out a Machine's relay and its token, and forgets neither.
func Disabling() Withdrawal {
	return Withdrawal{attachments.MachineDisabled, func(ctx context.Context, tx pgx.Tx, old Access) (audit.Entry, error) {
		if old.Disabled {
			return audit.Entry{}, nil
		}
		_, err := tx.Exec(ctx, `UPDATE machines SET disabled = true WHERE id = $1`, old.Machine)
		return audit.Entry{Action: "machine.disable"}, err
	}}
}

// Reenrollment forgets a Machine's relay and host keys, and issues a new token into invitation.
func Reenrollment(login Login, invitation *Invitation) Withdrawal {
	return Withdrawal{attachments.MachineReenrolled, func(ctx context.Context, tx pgx.Tx, old Access) (audit.Entry, error) {
		return invite(ctx, tx, old.Machine, login.over(old.Spec), "machine.reenroll", invitation)
	}}
}

// Reissue is [Reenrollment] for a Machine that has no keys to lose yet.
func Reissue(login Login, invitation *Invitation) Withdrawal {
	return Withdrawal{attachments.MachineReenrolled, func(ctx context.Context, tx pgx.Tx, old Access) (audit.Entry, error) {
		if old.state == Active {
			return audit.Entry{}, problem.New(problem.Conflict,
				"%q has finished enrolling, so it needs no token. For a new relay key or host key, re-enroll it, which locks out its present relay.", old.Name)
		}
		return invite(ctx, tx, old.Machine, login.over(old.Spec), "machine.token", invitation)
	}}
}

var errOvertaken = problem.New(problem.TemporarilyUnavailable, "The Machine was changed meanwhile, so it was not rebound. Try again.").After(100 * time.Millisecond)

// Rebinding gives a Machine the credential that has just logged in, if the Machine is still as it was then.
func Rebinding(proved ownership.Route, to Credential) Withdrawal {
	return Withdrawal{attachments.MachineRebound, func(ctx context.Context, tx pgx.Tx, old Access) (audit.Entry, error) {
		if old.Route != proved {
			return audit.Entry{}, errOvertaken
		}
		to, err := findCredential(ctx, tx, uncounted, to.ID.String())
		if problem.Is(err, problem.NotFound) {
			err = problem.New(problem.NotFound, "That credential has just been retired, so %q was not rebound. Choose another.", old.Name)
		}
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE machines SET credential_id = $2 WHERE id = $1`, old.Machine, to.ID)
		}
		if err == nil {
			err = ownership.Expect(ctx, tx, old.Machine)
		}
		return audit.Entry{Action: "machine.rebind", Subject: to.Name, Detail: map[string]any{"old_credential": old.Credential}}, err
	}}
}
