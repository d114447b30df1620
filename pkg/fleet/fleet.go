// Package fleet owns the Machines that one incarnation serves: it turns an
// authenticated relay into a claim and a workspace, and takes them apart in the
// right order. It does not know HTTP or what happens inside a workspace.
package fleet

import (
	"context"
	"errors"
	"sync"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/pkg/workspace"
)

// Fleet ends with its incarnation, and the next one shares nothing with it.
type Fleet struct {
	Incarnation *ownership.Incarnation

	catalog *catalog.Catalog
	log     zerolog.Logger
	gates   tmuxhost.Gates
	// transitions keeps a Machine's claim, release and withdrawal apart. Machines
	// share a lock by the first byte of their id.
	transitions [256]sync.Mutex

	mu    sync.Mutex
	owned map[uuid.UUID]*owned
}

type owned struct {
	claim     *ownership.Claim
	link      *tunnel.Link
	workspace *workspace.Machine
	end       context.CancelCauseFunc
	released  chan struct{}
}

// New returns a fleet that owns nothing yet.
func New(in *ownership.Incarnation, c *catalog.Catalog, log zerolog.Logger) *Fleet {
	return &Fleet{Incarnation: in, catalog: c, log: log, owned: map[uuid.UUID]*owned{}}
}

// Size is the number of Machines owned.
func (f *Fleet) Size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.owned)
}

func (f *Fleet) find(id uuid.UUID) *owned {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.owned[id]
}

func (f *Fleet) transition(id uuid.UUID) (done func()) {
	lock := &f.transitions[id[0]]
	lock.Lock()
	return lock.Unlock
}

// Workspace finds a Machine by name or id. An owned Machine's id needs no query.
func (f *Fleet) Workspace(ctx context.Context, nameOrID string) (*workspace.Machine, error) {
	id, _ := uuid.Parse(nameOrID)
	if o := f.find(id); o != nil {
		return o.workspace, nil
	}
	machine, err := f.catalog.Machine(ctx, nameOrID)
	if err != nil {
		return nil, err
	}
	// A claim that has committed is registered before this lock is free.
	f.transition(machine.ID)()
	if o := f.find(machine.ID); o != nil {
		return o.workspace, nil
	}
	switch {
	case machine.State == catalog.Verifying:
		return nil, problem.New(problem.Unreachable, "%q has not finished enrolling. Confirm at the relay's prompt, or re-enroll it for a new token.", machine.Name)
	case machine.State != catalog.Active:
		return nil, problem.New(problem.Unreachable, "%q is not enrolled yet. Run `owlmux-relay enroll` on it.", machine.Name)
	case machine.Online && machine.Incarnation != f.Incarnation.ID():
		return nil, ownedElsewhere(machine)
	}
	return nil, problem.New(problem.Unreachable, "%q is offline. Its sessions are not affected. Start `owlmux-relay run` on it.", machine.Name)
}

func ownedElsewhere(machine catalog.Machine) error {
	return problem.New(problem.OwnerUnreachable,
		"%q is owned by the node %q, which this node cannot reach. Use that node; if it has died, wait for its lease to run out.",
		machine.Name, machine.Owner)
}

// Reenroll locks out a Machine's relay and issues a new token.
func (f *Fleet) Reenroll(ctx context.Context, nameOrID string) (invitation catalog.Invitation, err error) {
	cause := problem.New(problem.Unreachable, "This Machine is being enrolled again. Its sessions are not affected.")
	err = f.withdraw(ctx, nameOrID, cause, func(ctx context.Context, id uuid.UUID) (err error) {
		invitation, err = f.catalog.Reenroll(ctx, id, f.Incarnation.ID())
		return err
	})
	return invitation, err
}

// Remove forgets a Machine.
func (f *Fleet) Remove(ctx context.Context, nameOrID string) error {
	cause := problem.New(problem.NotFound, "This Machine was removed from OwlMux. Its sessions are still running.")
	return f.withdraw(ctx, nameOrID, cause, func(ctx context.Context, id uuid.UUID) error {
		return f.catalog.Remove(ctx, id, f.Incarnation.ID())
	})
}

// withdraw bars the Machine's claim and keeps it until commit has run, so that
// no relay slips in under the old revision.
func (f *Fleet) withdraw(ctx context.Context, nameOrID string, cause error, commit func(context.Context, uuid.UUID) error) error {
	machine, err := f.catalog.Machine(ctx, nameOrID)
	if err != nil {
		return err
	}
	defer f.transition(machine.ID)()
	if o := f.find(machine.ID); o != nil {
		o.end(cause)
		o.claim.Bar()
	}
	ctx, cancel := context.WithTimeout(f.Incarnation.Context(), queryTimeout)
	defer cancel()
	err = commit(ctx, machine.ID) // it must outlive the request
	if _, held := errors.AsType[*ownership.HeldError](err); held {
		return ownedElsewhere(machine)
	}
	if errors.Is(err, ownership.ErrStale) {
		return problem.New(problem.NotFound, "%q has just been removed.", machine.Name)
	}
	return err
}
