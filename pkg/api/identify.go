package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/throttle"
)

const (
	// recheckEvery is how long a request goes on without its caller being checked again.
	recheckEvery = 500 * time.Millisecond
)

// identify is where every key, device, link and pairing code is checked.
func (s *Server) identify(r *http.Request, secret string) (caller access.Caller, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	attempt := s.attemptOf(r)
	lookUp := func() (err error) {
		caller, err = s.Access.Identify(ctx, secret)
		caller.Address = attempt.From.String()
		return err
	}
	hash, wellFormed := access.Hash(secret)
	if !wellFormed || s.Access.IsDeploymentKey(secret) {
		// Neither needs the database.
		err = s.Gate.Settle(ctx, attempt, lookUp())
		return caller, err
	}
	err = throttle.Check(ctx, s.Gate, attempt, s.rolls.secrets, func(valid map[string]bool) error {
		if !valid[string(hash)] {
			return access.Unknown(secret)
		}
		return nil
	}, lookUp)
	return caller, err
}

var errNoKey = problem.New(problem.Unauthenticated, "The request has no API key. Send the header \"Authorization: Bearer KEY\".")

// identifyRequest reads the secret from a request's headers.
func (s *Server) identifyRequest(r *http.Request) (access.Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch strings.ToLower(scheme) {
	case "bearer":
		return s.identify(r, secret)
	case "device":
		return s.identify(r, s.deviceSecret(r, secret))
	}
	return access.Caller{}, s.Gate.Settle(r.Context(), s.attemptOf(r), errNoKey)
}

// guarded serves only callers who may do this, to the Machine in the path if there is one.
func (s *Server) guarded(needs access.Action, serve func(http.ResponseWriter, *http.Request, access.Caller, access.Target)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var target access.Target
		caller, err := s.identifyRequest(r)
		if problem.Is(err, problem.Unauthenticated) {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		if err == nil {
			if strings.Contains(r.Pattern, machinePattern) {
				target = caller.Find(r.PathValue("target"))
			}
			err = access.Decide(caller, needs, target)
		}
		if err == nil {
			caller.Reason, err = parseReason(r.Header.Get("Reason"))
		}
		if err != nil {
			writeProblem(w, s.explain(err))
			return
		}
		serve(w, r, caller, target)
	})
}

// parseReason takes a header that is not percent-encoded as it is, since people write "100% done".
func parseReason(header string) (string, error) {
	reason, err := url.PathUnescape(header)
	if err != nil {
		reason = header
	}
	return audit.CleanReason(reason)
}

// whileStanding ends a request's context once its caller's access has changed. A
// slow body or a long wait must not carry it past a revocation.
func (s *Server) whileStanding(ctx context.Context, caller access.Caller) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancelCause(ctx)
	watch := time.AfterFunc(recheckEvery, func() {
		for stood, ticks := time.Now(), time.Tick(recheckEvery); ctx.Err() == nil; {
			check, cancel := context.WithTimeout(ctx, s.Silence/6)
			err := s.Access.Check(check, caller)
			if cancel(); err == nil {
				stood = time.Now()
			} else if errors.Is(err, audit.ErrStale) || time.Since(stood) > s.Silence/2 {
				end(audit.ErrStale)
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return ctx, func() {
		watch.Stop()
		end(nil)
	}
}
