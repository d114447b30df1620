package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// rolls are what a flood's credentials are screened against.
type rolls struct {
	// secrets holds the hash of every valid key, device, link and pairing code.
	secrets *throttle.Roll[map[string]bool]
	relays  *throttle.Roll[tunnel.Roll]
}

func (s *Server) newRolls() rolls {
	return rolls{
		secrets: throttle.NewRoll(func(ctx context.Context) (map[string]bool, error) {
			hashes, err := s.Access.Hashes(ctx)
			valid := make(map[string]bool, len(hashes))
			for _, hash := range hashes {
				valid[string(hash)] = true
			}
			return valid, err
		}),
		relays: throttle.NewRoll(func(ctx context.Context) (tunnel.Roll, error) {
			f, _ := s.Fleet()
			return f.Catalog.RelayRoll(ctx)
		}),
	}
}

func (s *Server) attemptOf(r *http.Request) throttle.Attempt {
	entrance := throttle.HTTP
	switch {
	case r.URL.Path == tunnel.ServePath:
		entrance = throttle.Tunnel
	case r.URL.Path == tunnel.EnrollPath:
		entrance = throttle.Enrollment
	case r.Header.Get("Sec-WebSocket-Key") != "":
		entrance = throttle.Hello
	}
	return throttle.Attempt{Entrance: entrance, From: s.Proxies.Client(r)}
}
