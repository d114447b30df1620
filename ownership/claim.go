package ownership

import (
	"context"
	"errors"

	"github.com/google/uuid"
)

// claimAttempts is how often a claim is asked for before its outcome is given up on.
const claimAttempts = 3

// ErrWithdrawn ends a claim whose Machine was re-enrolled or removed.
var ErrWithdrawn = errors.New("access to the Machine was withdrawn")

// Claim is an incarnation's right to one Machine, through one socket. Its holder
// must call [Claim.Release] once its context ends or it is told to leave.
type Claim struct {
	Route
	// Epoch rises with every claim of the Machine.
	Epoch int64

	in         *Incarnation
	socket     *Socket
	connection uuid.UUID
	number     int64 // orders the incarnation's claims

	ctx      context.Context
	end      context.CancelCauseFunc
	leaving  chan struct{}
	keeping  chan struct{} // full while the claim must not be released
	released chan struct{}
}

// Claim takes the Machine whose relay was authenticated on socket. It fails
// with [ErrFenced], [ErrDraining], [ErrStale], a [*HeldError] or the ledger's own
// error, and then leaves no claim behind.
func (in *Incarnation) Claim(route Route, socket *Socket) (*Claim, error) {
	if err := in.Adopt(socket); err != nil {
		return nil, err
	}
	c, err := in.newClaim(route, socket)
	if err != nil {
		return nil, err
	}

	inDoubt := false
	for range claimAttempts {
		err = in.attempt(func(ctx context.Context) (err error) {
			c.Epoch, err = in.ledger.Claim(ctx, route, in.id, c.connection)
			return err
		})
		if err == nil || isRefusal(err) {
			break
		}
		// It may have committed all the same. Asking again finds out.
		if inDoubt = true; !in.sleep(in.timing.retryEvery()) {
			break
		}
	}
	in.heed(err)
	if fenced := in.Check(); fenced != nil {
		err = fenced
	}
	switch {
	case err == nil:
		// However the socket closes from now on, nothing queued in the kernel may
		// trickle out after the claim is gone.
		_ = socket.tcp.SetLinger(0)
		return c, nil
	case inDoubt:
		go c.erase()
	default:
		c.forget()
	}
	return nil, err
}

// newClaim lists a claim before the ledger hears of it, so that no drain or withdrawal can miss it.
func (in *Incarnation) newClaim(route Route, socket *Socket) (*Claim, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.drained != nil {
		return nil, ErrDraining
	}
	in.asked++
	c := &Claim{
		Route: route, in: in, socket: socket, connection: uuid.New(), number: in.asked,
		leaving: make(chan struct{}), keeping: make(chan struct{}, 1), released: make(chan struct{}),
	}
	c.ctx, c.end = context.WithCancelCause(in.ctx)
	in.claims[c.connection] = c
	return c, nil
}

func (in *Incarnation) claim(connection uuid.UUID) *Claim {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.claims[connection]
}

func isRefusal(err error) bool {
	_, held := errors.AsType[*HeldError](err)
	return held || errors.Is(err, ErrStale) || errors.Is(err, ErrExpired) || errors.Is(err, ErrDraining) || errors.Is(err, ErrDismissed)
}

// Context ends when the claim is barred or its incarnation fenced, and says why.
func (c *Claim) Context() context.Context { return c.ctx }

// Leaving is closed when a drain has come to this claim.
func (c *Claim) Leaving() <-chan struct{} { return c.leaving }

// Released is closed when [Claim.Release] has done its work.
func (c *Claim) Released() <-chan struct{} { return c.released }

// Bar closes the claim's socket. Once it returns nothing more is dispatched,
// while the claim itself still keeps others out. The first cause stands.
func (c *Claim) Bar(cause error) {
	c.end(cause)
	c.socket.Reset()
}

// Withdraw bars the claim and keeps it until commit, which should [Revise] the
// route, has returned. So no relay slips in under the old revision. A COMMIT
// whose outcome is unknown holds the route's lock, for which the release waits.
func (c *Claim) Withdraw(cause error, commit func() error) error {
	c.keeping <- struct{}{}
	defer func() { <-c.keeping }()
	c.Bar(cause)
	return commit()
}

// Release bars the claim and only then gives it up. It returns when the ledger
// has confirmed that, or at the fence, which voids the claim anyway.
func (c *Claim) Release(cause error) {
	c.Bar(cause)
	c.keeping <- struct{}{}
	<-c.keeping
	c.erase()
}

func (c *Claim) erase() {
	release := func(ctx context.Context) error { return c.in.ledger.Release(ctx, c.Machine, c.connection) }
	for c.in.Check() == nil && c.in.attempt(release) != nil {
		c.in.sleep(c.in.timing.retryEvery())
	}
	c.forget()
}

func (c *Claim) forget() {
	c.end(nil)
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	if c.in.claims[c.connection] != nil {
		delete(c.in.claims, c.connection)
		close(c.released)
	}
}
