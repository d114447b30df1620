package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/fleet"
)

const (
	pruneEvery   = 10 * time.Minute
	pruneTimeout = time.Minute
	flushTimeout = time.Second
)

// newUpkeepPool is for what a node asks of the database unprompted, apart from its lease.
func newUpkeepPool(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Pool, error) {
	config := pool.Config()
	// The book's and the sweep's, and room for silent ones being given up.
	config.MinConns, config.MaxConns, config.MaxConnIdleTime = 0, 6, time.Minute
	config.ConnConfig.RuntimeParams["application_name"] = "owlmux-upkeep"
	return pgxpool.NewWithConfig(ctx, config)
}

// startUpkeep keeps the node's book, sweeps after dead nodes and prunes. stop stores the last ends.
func (s *succession) startUpkeep(pool *pgxpool.Pool) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Book.Keep(ctx) })
	running.Go(func() { s.tidy(ctx, pool) })
	return func() {
		cancel()
		running.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := s.Book.Flush(ctx); err != nil {
			s.Log.Warn().Err(err).Msg("cannot store the end of some attachments; the next node will")
		}
	}
}

func (s *succession) tidy(ctx context.Context, pool *pgxpool.Pool) {
	var pruned time.Time
	last := s.current.Load()
	for ticks := time.Tick(s.timing.TTL / 3); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// After an outage, the other nodes get a round in which to say how their attachments ended.
		var before *fleet.Fleet
		if before, last = last, s.current.Load(); before != last || last.Incarnation.Check() != nil {
			continue
		}
		s.Book.Ask()
		err := s.Book.Sweep(ctx)
		if err == nil && time.Since(pruned) > pruneEvery {
			pruned, err = time.Now(), prune(ctx, pool)
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Warn().Err(err).Msg("upkeep failed, and will be tried again")
		}
	}
}

func prune(ctx context.Context, pool *pgxpool.Pool) error {
	ctx, cancel := context.WithTimeout(ctx, pruneTimeout)
	defer cancel()
	return errors.Join(access.Prune(ctx, pool), audit.Prune(ctx, pool))
}
