package api

import (
	"net/http"
	"net/url"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// relay hands a relay's connection to serve, with its socket already under the lease's check.
func (s *Server) relay(serve func(_ *fleet.Fleet, _ *tunnel.Caller, _ *ownership.Socket, address string) error) http.HandlerFunc {
	log := throttle.Sparing(s.Log)
	return func(w http.ResponseWriter, r *http.Request) {
		socket, _ := r.Context().Value(socketKey{}).(*ownership.Socket)
		f, err := s.taking()
		if err == nil {
			err = tunnel.CheckProtocol(r)
		}
		if err == nil {
			err = f.Incarnation.Adopt(socket)
		}
		if err != nil {
			writeProblem(w, s.explain(err))
			return
		}
		origin := s.PublicURL
		if origin == nil {
			origin = &url.URL{Host: r.Host}
		}
		attempt := s.attemptOf(r)
		caller, err := tunnel.Accept(w, r, f.Catalog.Deployment, tunnel.Origin(origin), s.Silence, func(screen func(tunnel.Roll) error, lookUp func() error) error {
			return throttle.Check(r.Context(), s.Gate, attempt, s.rolls.relays, screen, lookUp)
		})
		if err != nil {
			return // Accept has answered
		}
		defer caller.Close()
		if err := serve(f, caller, socket, attempt.From.String()); err != nil {
			refusal := s.explain(err)
			log.Debug().Stringer("address", attempt.From).Str("code", string(refusal.Code)).Msg("relay refused")
			caller.Refuse(r.Context(), refusal)
		}
	}
}
