package api

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/problem"
)

// PeerHandler is the owner's end of hops. Nothing that it reaches can forward again.
//
// A hop's purpose is an endpoint's pattern, a stream's name or one of the fleet's. A
// stream's frames cross as they are, from its request on. A call and its reply
// are one gob each, since both ends are the same build. The ingress has decided
// that the caller may do it.
func (s *Server) PeerHandler() http.Handler {
	endpoints := s.endpoints()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f, _ := s.Fleet() // Admit checks the lease
		var pass hop.Pass
		var way fleet.Way
		conn, err := f.Hops.Accept(w, r, func(verified hop.Pass) *problem.Problem {
			var err error
			pass = verified
			if way, err = f.Admit(pass); err != nil {
				return s.explain(err)
			}
			return nil
		})
		if err != nil {
			s.Log.Debug().Err(err).Str("address", r.RemoteAddr).Msg("hop refused")
			return
		}
		defer conn.Close()
		caller := access.Decode(pass.Caller)
		switch _, isStream := streams[pass.Purpose]; {
		case isStream:
			s.serveForwarded(hopWire{conn}, pass.Purpose, visit{caller: caller, fleet: f, way: way})
		case pass.Purpose == fleet.Probe, pass.Purpose == fleet.Wake:
			conn.Answer(r.Context(), func(ctx context.Context, _ []byte) []byte { return f.Answer(ctx, pass) })
		default:
			conn.Answer(r.Context(), func(ctx context.Context, request []byte) []byte {
				var c call
				e, known := endpoints[pass.Purpose]
				if !known || unpack(request, &c) != nil {
					return pack(reply{Problem: problem.New(problem.Invalid, "The nodes do not understand each other. Run the same build on all of them.")})
				}
				c.Target, c.Caller, c.fleet, c.machine, c.machineID = pass.Machine.String(), caller, f, way.Workspace, way.Machine
				return pack(s.answer(ctx, e, c))
			})
		}
	})
}

func pack(message any) []byte {
	var packed bytes.Buffer
	_ = gob.NewEncoder(&packed).Encode(message) // our types always encode, and a buffer takes any write
	return packed.Bytes()
}

func unpack(packed []byte, into any) error {
	return gob.NewDecoder(bytes.NewReader(packed)).Decode(into)
}

// forwardCall sends a call once. Whatever happens then, it is not sent again.
func forwardCall(ctx context.Context, way fleet.Way, pattern string, c call) (result reply, err error) {
	packed, err := way.Hop.Call(ctx, pack(call{Query: c.Query, Body: c.Body}))
	switch {
	case err == nil:
		err = unpack(packed, &result)
	case strings.HasPrefix(pattern, http.MethodGet):
		err = problem.New(problem.OwnerUnreachable,
			"The connection to the node %q, which owns this Machine, broke before it answered. Try again; if that node has died, the Machine moves when its lease ends.", way.Owner)
	default:
		err = problem.New(problem.OperationAmbiguous,
			"The connection to the node %q broke after it was given the request, so that may or may not have been done. Look before you repeat it.", way.Owner)
	}
	return result, err
}

// forwardStream copies frames both ways, one at a time, until the attachment ends.
// The result is for the client, unless the owner has already told it why.
func forwardStream(client wire, f *fleet.Fleet, way fleet.Way, attach []byte) error {
	hangUp := func() { go way.Hop.Close() } // the client need not wait for the handshake
	defer hangUp()
	clientEnded := make(chan error, 1)
	go func() {
		for kind, frame := websocket.MessageText, attach; way.Hop.Write(kind, frame) == nil; {
			var err error
			if kind, frame, err = client.read(maxFrame); err != nil {
				clientEnded <- err
				hangUp()
				return
			}
		}
	}()

	kind, frame, err := way.Hop.Read()
	for ; err == nil; kind, frame, err = way.Hop.Read() {
		if client.write(kind, frame) != nil {
			return errClientGone
		}
	}
	select {
	case cause := <-clientEnded:
		return cause
	default:
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if fenced := f.Incarnation.Check(); fenced != nil {
		return fenced
	}
	return problem.New(problem.OwnerUnreachable,
		"The connection to the node %q, which owns this Machine, was lost, so the last keys may not have arrived. The session is not affected. "+
			"Reattach; if that node has died, the Machine moves when its lease ends.", way.Owner)
}

func (s *Server) serveForwarded(ingress wire, name string, v visit) {
	var err error
	if v.Request, _, err = expect(ingress, name); err == nil {
		err = streams[name].serve(s, ingress, v)
	}
	s.sayWhy(ingress, err)
}

// hopWire is a client's socket as the owner sees it. The ingress has applied the limits.
type hopWire struct{ *hop.Conn }

func (h hopWire) read(int64) (websocket.MessageType, []byte, error) {
	kind, frame, err := h.Read()
	if err != nil {
		err = errClientGone
	}
	return kind, frame, err
}

func (h hopWire) write(kind websocket.MessageType, frame []byte) error { return h.Write(kind, frame) }
