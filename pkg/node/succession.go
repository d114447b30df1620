package node

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/fleet"
)

const rejoinEvery = 250 * time.Millisecond

var fences = promauto.NewCounter(prometheus.CounterOpts{
	Name: "owlmux_fences_total", Help: "Incarnations of this process that lost their lease.",
})

// succession keeps one incarnation alive, and follows a fenced one with a fresh one.
type succession struct {
	config  Config
	db      *database
	log     zerolog.Logger
	current atomic.Pointer[fleet.Fleet]
}

func (s *succession) begin(ctx context.Context) error {
	in, err := ownership.Start(ctx, s.db.ledger, ownership.BootClock, s.config.Timing, s.config.Name)
	if err == nil {
		s.current.Store(fleet.New(in, s.db.catalog, s.log))
	}
	return err
}

func (s *succession) run(ctx context.Context) {
	for ctx.Err() == nil {
		in := s.current.Load().Incarnation
		select {
		case <-ctx.Done():
			continue
		case <-in.Context().Done():
		}
		fences.Inc()
		s.log.Error().Err(context.Cause(in.Context())).Msg("lease lost and every Machine released; waiting for PostgreSQL")
		_, err := backoff.Retry(ctx, func() (struct{}, error) {
			// Giving up the old lease spares the relays the wait for its end.
			if err := in.Stop(ctx); err != nil {
				return struct{}{}, err
			}
			return struct{}{}, s.begin(ctx)
		}, backoff.WithBackOff(backoff.NewConstantBackOff(rejoinEvery)), backoff.WithMaxElapsedTime(0))
		if err == nil {
			s.log.Info().Msg("new lease obtained")
		}
	}
	if err := s.current.Load().Incarnation.Stop(context.WithoutCancel(ctx)); err != nil {
		s.log.Warn().Err(err).Msg("cannot give up the lease; it will expire")
	}
}

func (s *succession) registerMetrics() {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "owlmux_machines_owned", Help: "Machines that this node owns."},
		func() float64 { return float64(s.current.Load().Size()) })
	promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "owlmux_lease_remaining_seconds", Help: "Time until this node must fence itself."},
		func() float64 { return s.current.Load().Incarnation.Remaining().Seconds() })
}
