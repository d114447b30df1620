package transfer

import "context"

// For the tests that need the rig, which imports this package.
var (
	Connect   = connect
	CheckRoom = checkRoom
)

func (a *Account) Warm(ctx context.Context) error {
	s, err := a.take(ctx)
	if err == nil {
		a.keep(s)
	}
	return err
}
