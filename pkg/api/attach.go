package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/wsio"
)

const helloTimeout = 5 * time.Second

// stream is a kind of attachment. Its name is its path, the type of the frame that asks for it, and its hop's purpose.
type stream struct {
	needs access.Action
	// serve runs at the owner, and returns why the attachment has ended.
	serve func(*Server, wire, visit) error
}

var streams = map[string]stream{
	"attach": {access.Watch, (*Server).serveTab},
	"proxy":  {access.Proxy, (*Server).serveProxy},
}

// visit is a caller's request for an attachment, and the way to its Machine.
type visit struct {
	Request
	caller access.Caller
	fleet  *fleet.Fleet
	way    fleet.Way
}

func (v visit) identity() tmuxhost.Identity {
	return tmuxhost.Identity{ID: *v.Session, Server: v.Server}
}

func (v visit) target(machine string) access.Target {
	target := v.caller.Find(machine)
	if v.Session != nil {
		target.Session = sessionOf(v.identity())
	}
	return target
}

// ended is why an attachment that began is over.
type ended struct{ error }

func (e ended) Unwrap() error { return e.error }

func (s *Server) attach(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		options := &websocket.AcceptOptions{}
		if s.PublicURL != nil {
			options.OriginPatterns = []string{s.PublicURL.Host}
		}
		ws, err := wsio.Accept(w, r, *options)
		if err != nil {
			return // Accept has answered
		}
		ws.SetReadLimit(-1) // read has its own limits, and explains them
		ctx, cut := context.WithCancel(r.Context())
		defer cut()
		defer func() { _ = ws.CloseNow() }()
		c := socket{ws, ctx}
		go c.watch(cut)

		if s.sayWhy(c, s.open(c, r, name)) {
			_ = ws.Close(websocket.StatusNormalClosure, "")
		}
	}
}

// sayWhy sends the last frame, if one is due, and reports whether the client is still there.
func (s *Server) sayWhy(c wire, cause error) bool {
	if cause == nil || errors.Is(cause, errClientGone) {
		return cause == nil
	}
	last := Event{Type: "end", Problem: s.explain(cause)}
	if _, began := errors.AsType[ended](cause); began {
		ending := attachments.EndingOf(cause)
		last.Reason, last.Detail = ending.Reason, ending.Detail
	}
	return sendEvent(c, last) == nil
}

// open authenticates before it looks anything up, and returns when the attachment has ended.
func (s *Server) open(c socket, r *http.Request, name string) (err error) {
	hello, cancel := context.WithTimeout(c.ctx, helloTimeout)
	defer cancel()
	greeting, _, err := expect(socket{c.ws, hello}, "hello")
	if err != nil {
		return err
	}
	secret := greeting.Key
	if greeting.Device != "" {
		secret = s.deviceSecret(r, greeting.Device)
	}
	var v visit
	var frame []byte
	if v.caller, err = s.identify(r, secret); err != nil {
		return err
	}
	identified := time.Now()
	if v.Request, frame, err = s.awaitRequest(hello, c, v.caller, name); err != nil {
		return err
	}
	// Admission would refuse a caller who has changed, but only after the Machine was looked up for them.
	if time.Since(identified) > recheckEvery {
		if v.caller, err = s.identify(r, secret); err != nil {
			return err
		}
	}
	if v.caller.Link != nil {
		defer func() { err = forGuests(err) }()
	}
	target := v.target(v.Machine)
	if err := access.Decide(v.caller, streams[name].needs, target); err != nil {
		return err
	}
	if v.fleet, err = s.Fleet(); err != nil {
		return err
	}
	lookup, cancel := context.WithTimeout(c.ctx, queryTimeout)
	defer cancel()
	if v.way, err = v.fleet.Reach(lookup, target.Machine(), v.caller, name); err != nil {
		return err
	}
	if v.way.Hop != nil {
		return forwardStream(c, v.fleet, v.way, frame)
	}
	return streams[name].serve(s, c, v)
}

// forGuests leaves out the nodes' names and addresses, which are for those who can mend them.
func forGuests(err error) error {
	if !problem.Is(err, problem.OwnerUnreachable) {
		return err
	}
	plain := *problem.From(err)
	plain.Message = "The server cannot reach this session just now. Try again in a moment."
	return &plain
}
