package relay

import (
	"context"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	firstRetry = 100 * time.Millisecond
	// With jitter, a relay is back within 1.5 × longestRetry of its server.
	longestRetry = 5 * time.Second
	// steadyAfter is how long a connection must last to count as a recovery.
	steadyAfter = 2 * time.Second
)

// Runner keeps an enrolled Machine connected.
type Runner struct {
	State State
	// Transport is nil for the default.
	Transport http.RoundTripper
	// Connected, if set, is called each time the server admits the relay.
	Connected func()
}

// Run works until ctx ends. It never gives up: even a
// refusal may be undone by restoring the server's database.
func (r Runner) Run(ctx context.Context, log zerolog.Logger) error {
	state := r.State
	dialer, err := state.dialer(r.Transport)
	if err != nil {
		return err
	}
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = firstRetry, longestRetry

	var lastReported string
	for {
		var connectedAt time.Time
		err := dialer.Serve(ctx, state.Deployment, state.Machine, func() {
			connectedAt, lastReported = time.Now(), ""
			log.Info().Str("server", state.Server).Msg("relay connected")
			if r.Connected != nil {
				r.Connected()
			}
		})
		if ctx.Err() != nil {
			return nil // asked to stop
		}
		if err.Error() != lastReported {
			lastReported = err.Error()
			log.Warn().Err(err).Msg("relay not connected; retrying")
		}
		if !connectedAt.IsZero() && time.Since(connectedAt) > steadyAfter {
			retry.Reset()
		}
		wait := retry.NextBackOff()
		if advised := problem.From(err).Wait(); advised > 0 {
			// The server knows better when to return; a little jitter keeps relays apart.
			wait = min(advised, longestRetry) + wait/20
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}
