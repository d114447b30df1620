package target

import (
	"context"
	"errors"
	"net"
)

// Visit is [Trials.Prove] that keeps its new login until ctx ends. Without a key
// there is no login, and the key exchange is paced like a failure, since OpenSSH charges for it.
func (t *Trials) Visit(ctx context.Context, login Login, dial func() (net.Conn, error)) (*Target, error) {
	visited := New(until(ctx, dial), login)
	err := t.run(ctx, string(login.HostKey.Marshal()), func() (err error) {
		if login.Key == nil {
			_, err = login.handshake(until(ctx, dial))
		} else {
			_, err = visited.Run(ctx, ":")
		}
		return err
	})
	if errors.Is(err, errHostProved) {
		err = ErrProxyOnly
	}
	return visited, err
}
