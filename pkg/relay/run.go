package relay

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const (
	firstRetry = 100 * time.Millisecond
	// With jitter, a relay is back within 1.5 × longestRetry of its server.
	longestRetry        = 5 * time.Second
	longestWhileUnready = 2 * time.Second
	// Connections that follow each other within steadyAfter are no recovery.
	steadyAfter = 2 * time.Second
	// longestStagger bounds how long a dial goes on alone.
	longestStagger = 4 * time.Second
)

// Runner keeps an enrolled Machine connected.
type Runner struct {
	State State
	// Transport is nil for the default.
	Transport http.RoundTripper
	// Dir, if set, is the state's directory, through which [ReadStatus] finds this relay.
	Dir string
	// Connected, if set, is called each time the server admits the relay.
	Connected func()
}

func newBackOff() *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = firstRetry, longestRetry
	return b
}

// Run works until ctx ends. It never gives up: even a
// refusal may be undone by restoring the server's database.
func (r Runner) Run(ctx context.Context, log zerolog.Logger) error {
	state := r.State
	dialer, err := state.dialer(r.Transport)
	if err != nil {
		return err
	}
	status := newBoard(state)
	if r.Dir != "" {
		if listener, err := listenForStatus(r.Dir); err != nil {
			log.Warn().Err(err).Msg("`owlmux-relay status` will not find this relay; make its state directory writable")
		} else {
			defer listener.Close()
			go status.answer(listener)
		}
	}
	// Each starts afresh when its own trouble has passed, so that a Machine whose
	// node has just been replaced still moves on at once.
	unanswered, dropped := newBackOff(), newBackOff()

	var lastReported string
	var lastConnected time.Time
	for lastAnswered := time.Now(); ; {
		// After an outage all relays come at once, and slow dials that each brought two more would keep them all out.
		dialer.Stagger = min(time.Since(lastAnswered), longestStagger)
		var connectedAt time.Time
		err := dialer.Serve(ctx, state.Deployment, state.Machine, func() {
			connectedAt, lastReported = time.Now(), ""
			status.post(Connected, "")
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
			status.post(Disconnected, lastReported)
			log.Warn().Err(err).Msg("relay not connected; retrying")
		}
		var wait time.Duration
		_, unready := errors.AsType[tunnel.Unready](err)
		switch advised := problem.From(err).Wait(); {
		case !connectedAt.IsZero():
			if time.Since(lastConnected) > steadyAfter {
				dropped.Reset()
			}
			unanswered.Reset()
			wait, lastConnected = dropped.NextBackOff(), connectedAt
			lastAnswered = time.Now().Add(wait)
		case unready:
			// The next try may reach another node, or this one may stay out for days.
			wait = min(unanswered.NextBackOff(), longestWhileUnready+rand.N(firstRetry))
		case advised > 0:
			// The server knows better when to return; a little jitter keeps relays apart.
			unanswered.Reset()
			wait = min(advised, longestRetry) + rand.N(firstRetry)
			lastAnswered = time.Now().Add(wait)
		default:
			wait = unanswered.NextBackOff()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}
