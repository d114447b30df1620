package target

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Visit is [Trials.Prove] that keeps its new login until ctx ends, and sits out
// a host's rest or a few short ones. Without a key, success is [ErrProxyOnly].
func (t *Trials) Visit(ctx context.Context, login Login, dial func() (net.Conn, error)) (*Target, error) {
	visited := New(until(ctx, dial), login)
	trial := func() (err error) {
		if login.Key == nil {
			_, err = login.handshake(until(ctx, dial))
		} else {
			_, err = visited.Run(ctx, ":")
		}
		return err
	}
	for began := time.Now(); ; {
		err := t.run(ctx, string(login.HostKey.Marshal()), trial)
		if errors.Is(err, errHostProved) {
			return nil, ErrProxyOnly
		}
		if !problem.Is(err, problem.RateLimited) || time.Since(began) > refusalRest/2 {
			return visited, err
		}
		select {
		case <-time.After(problem.From(err).Wait()):
		case <-ctx.Done():
			return nil, err
		}
	}
}
