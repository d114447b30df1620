package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const (
	requestTimeout = time.Minute
	// queryTimeout bounds a request that needs only the database.
	queryTimeout = 10 * time.Second

	machinePattern = "/machines/{target}"

	maxJSON = 16 << 10
	// MaxSend is the most that one request may type.
	MaxSend = 1 << 20
)

// place is which node serves an endpoint.
type place int

const (
	anyLeased place = iota
	// anyNode includes one that is fenced.
	anyNode
	// anyProcess is anyNode, and needs no database either.
	anyProcess
	owner
	// ownerIfReachable is otherwise anyLeased.
	ownerIfReachable
)

// endpoint is an authenticated request and its JSON reply. A nil reply is status 204.
type endpoint struct {
	// needs is decided for the Machine in the path, if there is one.
	needs   access.Action
	place   place
	status  int
	maxBody int64
	handle  handler
}

type handler func(context.Context, call) (any, error)

// call is a request, whether it came from a client or over a hop.
type call struct {
	// Target is the Machine, or whatever else the path names.
	Target string
	Query  url.Values
	Body   []byte
	// Caller crosses a hop in its pass.
	Caller access.Caller

	fleet *fleet.Fleet
	// These are set at the owner.
	machine   *workspace.Machine
	machineID uuid.UUID
}

func (c call) by() audit.Actor { return c.Caller.Actor }

// targetID is nobody's if the path has no id.
func (c call) targetID() uuid.UUID {
	id, _ := uuid.Parse(strings.TrimSpace(c.Target))
	return id
}

// reply is a call's result, ready to send.
type reply struct {
	Status int
	// Body is JSON, unless it is Plain.
	Body    []byte
	Plain   bool
	Problem *problem.Problem

	cookie *withCookie
}

// plainText is a result that is sent as it is.
type plainText string

func (r reply) didNothing() bool { return r.Problem != nil && r.Problem.RetryAfter > 0 }

func (s *Server) serve(pattern string, e endpoint) http.Handler {
	timeout := queryTimeout
	if e.place == owner {
		timeout = requestTimeout
	}
	return s.guarded(e.needs, func(w http.ResponseWriter, r *http.Request, caller access.Caller, machine access.Target) {
		standing, done := s.whileStanding(r.Context(), caller)
		defer done()
		c := call{Target: cmp.Or(machine.Machine(), r.PathValue("target")), Query: r.URL.Query(), Caller: caller}
		var err error
		c.Body, err = readBody(r, e.maxBody)
		ctx, cancel := context.WithTimeoutCause(standing, timeout, problem.ErrBusy)
		defer cancel()
		var result reply
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			result, err = s.once(ctx, r, func() (reply, error) { return s.route(ctx, pattern, e, c) })
		}
		// What a change did must be told, but what was read is kept back.
		if lapsed := context.Cause(standing); lapsed != nil && e.needs == access.Read && e.place == owner {
			err = lapsed
		}
		if result.cookie != nil {
			s.setCookie(w, r, *result.cookie)
		}
		switch {
		case err != nil:
			writeProblem(w, s.explain(err))
		case result.Problem != nil:
			writeProblem(w, result.Problem)
		case result.Plain:
			writeHeader(w, result.Status, "text/plain; charset=utf-8")
			_, _ = w.Write(result.Body)
		default:
			writeJSON(w, result.Status, result.Body)
		}
	})
}

// once refuses a change whose Request-Id is spent. That comes before any other
// refusal, which would say that nothing was done.
func (s *Server) once(ctx context.Context, r *http.Request, do func() (reply, error)) (reply, error) {
	header := r.Header.Get("Request-Id")
	if header == "" || r.Method == http.MethodGet {
		return do()
	}
	id, err := uuid.Parse(header)
	if err != nil {
		return reply{}, problem.New(problem.Invalid, "Request-Id must be a UUID, or 32 hexadecimal digits. Send a fresh one, or none.")
	}
	f, _ := s.Fleet()
	if err := f.Catalog.SpendRequestID(ctx, id); err != nil {
		return reply{}, err
	}
	result, err := do()
	if err != nil {
		result = reply{Problem: s.explain(err)}
	}
	if result.didNothing() {
		_ = f.Catalog.RefundRequestID(ctx, id) // without it, the retry is only called ambiguous
	}
	return result, nil
}

func (s *Server) route(ctx context.Context, pattern string, e endpoint, c call) (_ reply, err error) {
	if c.fleet, err = s.Fleet(); err != nil && e.place == anyNode {
		err = s.Access.CheckWithoutLease(ctx, c.Caller)
	}
	if err != nil && e.place != anyProcess {
		return reply{}, err
	}
	if e.place == owner || e.place == ownerIfReachable {
		way, err := c.fleet.Reach(ctx, c.Target, c.Caller, pattern)
		if err != nil && e.place == owner {
			return reply{}, err
		}
		if way.Hop != nil {
			result, err := forwardCall(ctx, way, pattern, c)
			// An owner that answers may still be cut off from the database.
			if e.place == owner || !result.didNothing() {
				return result, err
			}
		}
		c.machine, c.machineID = way.Workspace, way.Machine
	}
	return s.answer(ctx, e, c), nil
}

func (s *Server) answer(ctx context.Context, e endpoint, c call) reply {
	result, err := e.handle(ctx, c)
	var cookie *withCookie
	if with, ok := result.(withCookie); ok {
		result, cookie = with.reply, &with
	}
	if err == nil && result == nil {
		return reply{Status: http.StatusNoContent, cookie: cookie}
	}
	if text, ok := result.(plainText); ok && err == nil {
		return reply{Status: e.status, Body: []byte(strings.ToValidUTF8(string(text), "\ufffd")), Plain: true}
	}
	var text []byte
	if err == nil {
		text, err = json.Marshal(result)
	}
	if err != nil {
		return reply{Problem: s.explain(err)}
	}
	return reply{Status: e.status, Body: text, cookie: cookie}
}
