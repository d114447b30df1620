package ownership

import (
	"context"
	"errors"

	"github.com/google/uuid"
)

// claimAttempts is how often a claim is asked for before its outcome is given up on.
const claimAttempts = 3

// Claim is an incarnation's right to one Machine, through one socket.
type Claim struct {
	Route
	// Epoch rises with every claim of the Machine.
	Epoch int64

	in         *Incarnation
	socket     *Socket
	connection uuid.UUID
}

// Claim takes the Machine whose relay was authenticated on socket. It fails
// with [ErrFenced], [ErrStale], a [*HeldError] or the ledger's own error, and
// then leaves no claim behind.
func (in *Incarnation) Claim(route Route, socket *Socket) (*Claim, error) {
	if err := in.Adopt(socket); err != nil {
		return nil, err
	}
	c := &Claim{Route: route, in: in, socket: socket, connection: uuid.New()}

	var err error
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
	if errors.Is(err, ErrExpired) {
		in.fenceBecause(err)
	}
	if fenced := in.Check(); fenced != nil {
		return nil, fenced
	}
	if err != nil {
		if inDoubt {
			go c.erase()
		}
		return nil, err
	}
	// However the socket closes from now on, nothing queued in the kernel may
	// trickle out after the claim is gone.
	_ = socket.tcp.SetLinger(0)
	return c, nil
}

func isRefusal(err error) bool {
	_, held := errors.AsType[*HeldError](err)
	return held || errors.Is(err, ErrStale) || errors.Is(err, ErrExpired)
}

// Bar closes the claim's socket. Once it returns nothing more is dispatched,
// while the claim itself still keeps others out.
func (c *Claim) Bar() { c.socket.Reset() }

// Release bars the claim and only then gives it up. It returns when the ledger
// has confirmed that, or at the fence, which voids the claim anyway.
func (c *Claim) Release() {
	c.Bar()
	c.erase()
}

func (c *Claim) erase() {
	release := func(ctx context.Context) error { return c.in.ledger.Release(ctx, c.Machine, c.connection) }
	for c.in.Check() == nil && c.in.attempt(release) != nil {
		c.in.sleep(c.in.timing.retryEvery())
	}
}
