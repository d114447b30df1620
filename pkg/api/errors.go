package api

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// explain makes any error fit to show, and logs one that nobody foresaw.
func (s *Server) explain(err error) *problem.Problem {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	unavailable := func(message string) *problem.Problem {
		return problem.New(problem.TemporarilyUnavailable, "%s No tmux session is affected.", message).After(time.Second)
	}
	// Behind a load balancer, the very next try can work.
	out := func(message string) *problem.Problem { return unavailable(message).After(250 * time.Millisecond) }
	switch {
	case errors.Is(err, ownership.ErrStopped):
		return out("This node is stopping. Try again, on another node or once this one is back.")
	case errors.Is(err, ownership.ErrDraining):
		return out("This node is drained or stopping. Use another node, or restart this one.")
	case errors.Is(err, ownership.ErrDismissed):
		return out("An operator fenced this node. Use another node, or restart this one.")
	case errors.Is(err, ownership.ErrWithdrawn):
		return problem.From(attachments.MachineWithdrawn)
	case errors.Is(err, ownership.ErrFenced):
		return unavailable("The server could not renew its lease in PostgreSQL. It returns by itself once the database answers.")
	case errors.Is(err, tmuxctl.ErrClosed):
		return problem.ErrLinkLost
	case catalog.IsOutage(err):
		return unavailable("The server cannot reach PostgreSQL. Check that the database runs, then try again.")
	case errors.Is(err, context.Canceled):
		return unavailable("The request was cancelled.")
	}
	s.Log.Error().Err(err).Msg("internal error")
	return problem.From(err)
}

var statusOf = map[problem.Code]int{
	problem.Unauthenticated:        http.StatusUnauthorized,
	problem.Forbidden:              http.StatusForbidden,
	problem.RateLimited:            http.StatusTooManyRequests,
	problem.LimitReached:           http.StatusTooManyRequests,
	problem.Invalid:                http.StatusBadRequest,
	problem.TooLarge:               http.StatusRequestEntityTooLarge,
	problem.NotFound:               http.StatusNotFound,
	problem.Conflict:               http.StatusConflict,
	problem.Disabled:               http.StatusConflict,
	problem.ProxyOnly:              http.StatusConflict,
	problem.ControlHeld:            http.StatusConflict,
	problem.Unreachable:            http.StatusServiceUnavailable,
	problem.TemporarilyUnavailable: http.StatusServiceUnavailable,
	problem.OwnerUnreachable:       http.StatusServiceUnavailable,
	problem.Internal:               http.StatusInternalServerError,
}

func writeProblem(w http.ResponseWriter, p *problem.Problem) {
	status, ok := statusOf[p.Code]
	if !ok {
		// The rest went wrong on the Machine.
		status = http.StatusBadGateway
	}
	if p.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.RetryAfter))))
	}
	text, _ := json.Marshal(p)
	writeJSON(w, status, text)
}
