package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/fleet"
)

const (
	rejoinEvery = 250 * time.Millisecond
	tellFirst   = 500 * time.Millisecond
	tellTimeout = 3 * time.Second
)

var fences = promauto.NewCounter(prometheus.CounterOpts{
	Name: "owlmux_fences_total", Help: "Incarnations of this process that lost their lease.",
})

// succession keeps one incarnation alive, and follows a fenced one with a fresh one.
type succession struct {
	fleet.Node
	timing  ownership.Timing
	current atomic.Pointer[fleet.Fleet]
	// out is why no incarnation will follow.
	out atomic.Pointer[error]
}

func (s *succession) fleet() (*fleet.Fleet, error) {
	f := s.current.Load()
	if out := s.out.Load(); out != nil {
		return f, *out
	}
	return f, f.Incarnation.Check()
}

func (s *succession) begin(ctx context.Context) error {
	in, err := ownership.Start(ctx, s.Ledger, ownership.BootClock, s.timing, s.Member)
	if err != nil {
		return fmt.Errorf("cannot join the Deployment: %w", err)
	}
	s.current.Store(fleet.New(s.Node, in))
	return nil
}

// run returns when ctx ends, or with the reason why this node no longer fits the Deployment.
func (s *succession) run(ctx context.Context) error {
	for {
		in := s.current.Load().Incarnation
		select {
		case <-ctx.Done():
			return nil
		case <-in.Context().Done():
		}
		fences.Inc()
		s.Log.Error().Err(context.Cause(in.Context())).Msg("lease lost, and every Machine let go")
		switch err := s.follow(ctx, in); {
		case err == nil:
			s.Log.Info().Msg("new lease obtained")
		case isOrder(err):
			s.out.Store(&err)
			s.Log.Warn().Err(err).Msg("this node stays out until it is restarted")
			<-ctx.Done()
			return nil
		default:
			return err
		}
	}
}

func isOrder(err error) bool {
	return errors.Is(err, ownership.ErrDraining) || errors.Is(err, ownership.ErrDismissed)
}

// follow tries until the database has answered, either way.
func (s *succession) follow(ctx context.Context, fenced *ownership.Incarnation) error {
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		// Giving up the old lease spares the relays the wait for its end.
		if err = fenced.Stop(ctx); err == nil {
			err = s.begin(ctx)
		}
		if _, differs := errors.AsType[*ownership.MismatchError](err); differs || isOrder(err) || errors.Is(err, ownership.ErrSchema) || errors.Is(err, ownership.ErrSecret) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(rejoinEvery)), backoff.WithMaxElapsedTime(0))
	return err
}

// drain hands over every Machine. The database is told first, so that other nodes
// say "moving" and not "offline". Without it no other node could take one, and
// only the work under way is waited for.
func (s *succession) drain(stopListening func() error) {
	f := s.current.Load()
	in := f.Incarnation
	if in.Check() != nil {
		return
	}
	s.Log.Info().Msg("draining")
	time.AfterFunc(tellFirst, func() { in.Drain() })
	var giveUp <-chan time.Time
	if s.tell(ownership.Drain) != nil {
		giveUp = time.After(tellFirst)
	} else if in.Drain(); s.isLast() {
		// The pace is for those who take the Machines in. Giving up the lease releases them all.
		// Their relays dial again at once, and a closed port is the cheapest answer.
		_ = stopListening()
		f.LetGo()
		return
	}
	select {
	case <-in.Drain():
	case <-giveUp:
	}
}

// isLast reports whether no node serves, now that this one drains.
func (s *succession) isLast() bool {
	ctx, cancel := context.WithTimeout(context.Background(), tellFirst)
	defer cancel()
	nodes, err := s.Ledger.Nodes(ctx)
	return err == nil && !slices.ContainsFunc(nodes, func(n ownership.Node) bool { return n.State == "serving" })
}

func (s *succession) leave() {
	err := s.current.Load().Incarnation.Stop(context.Background())
	if err == nil {
		err = s.tell(ownership.Gone)
	}
	if err != nil {
		s.Log.Warn().Err(err).Msg("cannot give up the lease; it will expire")
	}
}

func (s *succession) tell(orders ownership.Orders) error {
	ctx, cancel := context.WithTimeout(context.Background(), tellTimeout)
	defer cancel()
	return s.Ledger.Order(ctx, s.Member.ID, orders)
}

func (s *succession) registerMetrics() {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "owlmux_machines_owned", Help: "Machines that this node owns."},
		func() float64 { return float64(s.current.Load().Size()) })
	promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "owlmux_lease_remaining_seconds", Help: "Time until this node must fence itself."},
		func() float64 { return s.current.Load().Incarnation.Remaining().Seconds() })
}
