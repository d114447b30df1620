package tunnel

import (
	"context"

	"github.com/google/uuid"
)

// Greet dials once, and returns the Deployment that answers. It names no Machine, so it disturbs no relay.
func (d Dialer) Greet(ctx context.Context) (uuid.UUID, error) {
	ws, err := d.dialOnce(ctx, ServePath)
	if err != nil {
		return uuid.Nil, err
	}
	defer func() { _ = ws.CloseNow() }()
	var g greeting
	err = receive(ctx, ws, patience, &g)
	return g.Deployment, err
}
