package ownership

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Ledger is the shared record of leases and claims. An error other than those
// named leaves the outcome unknown.
type Ledger interface {
	// Grant returns [ErrDraining] or [ErrDismissed] for a node that an operator
	// took out, and [ErrSchema], [ErrSecret] or a [*MismatchError] for one that does not fit.
	Grant(ctx context.Context, incarnation uuid.UUID, node Member, ttl time.Duration) error
	// Renew returns [ErrExpired] for a lease that is over, or [ErrDismissed].
	Renew(ctx context.Context, incarnation uuid.UUID, ttl time.Duration) (News, error)
	// Surrender ends a lease whose holder can no longer write.
	Surrender(ctx context.Context, incarnation uuid.UUID) error

	// Claim returns the new epoch, or [ErrStale], [ErrExpired], [ErrDraining],
	// [ErrDismissed] or a [*HeldError]. Repeating it for the same connection changes nothing.
	Claim(ctx context.Context, route Route, incarnation, connection uuid.UUID) (epoch int64, err error)
	// Release undoes that connection's claim, if it has one or is about to.
	Release(ctx context.Context, machine, connection uuid.UUID) error
}

// News comes with every renewal until it has been acted on, so none can be lost.
type News struct {
	Drain bool
	// Withdrawn holds the connections whose claims must end.
	Withdrawn []uuid.UUID
}

// Route is a Machine, as of the revision under which its relay was authenticated.
type Route struct {
	Machine  uuid.UUID
	Revision int64
}

// The ledger's refusals.
var (
	ErrExpired   = errors.New("the lease has expired")
	ErrStale     = errors.New("access to the Machine has changed")
	ErrDraining  = errors.New("the node is being drained")
	ErrDismissed = errors.New("an operator fenced the node")
	ErrSchema    = errors.New("another build of OwlMux has migrated the database; run that build here too")
	ErrSecret    = errors.New("the secret has been rotated; start this node with the new OWLMUX_SECRET")
)

// HeldError says that another connection has the Machine, for at most Wait
// unless its node renews.
type HeldError struct{ Wait time.Duration }

func (e *HeldError) Error() string {
	return fmt.Sprintf("another connection holds the Machine, with %s left on its lease", e.Wait.Round(time.Millisecond))
}
