package tmuxctl

import (
	"context"
	"math"

	"golang.org/x/sync/semaphore"
)

// Gate keeps attaches apart from what would crash tmux during one.
//
// Up to 3.6, tmux sends some notifications to a control client that is still
// connecting, and dies. A detach, a paste, a new session and a change of window,
// pane or mode all send one. Use one Gate for each tmux server: hold
// [Gate.Attach] from starting a control client until [Client.WaitAttached]
// returns, and [Gate.Change] around a detach or a [Script] that changes
// something. A [Client] takes the gate for its own commands.
type Gate struct{ slots *semaphore.Weighted }

// NewGate returns an open gate.
func NewGate() *Gate { return &Gate{semaphore.NewWeighted(math.MaxInt32)} }

// Attach waits until nothing else holds the gate.
func (g *Gate) Attach(ctx context.Context) (release func(), err error) {
	return g.hold(ctx, math.MaxInt32)
}

// Change waits until no attach holds the gate.
func (g *Gate) Change(ctx context.Context) (release func(), err error) { return g.hold(ctx, 1) }

func (g *Gate) hold(ctx context.Context, weight int64) (func(), error) {
	if g.slots.Acquire(ctx, weight) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { g.slots.Release(weight) }, nil
}
