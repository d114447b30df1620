package api

import (
	"context"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

// tab is an attachment to a session, at the owner.
type tab struct {
	wire       wire
	attachment audited
	record     *attachments.Record
	caller     access.Caller
	target     access.Target
	explain    func(error) *problem.Problem
}

// serveTab returns why the attachment has ended.
func (s *Server) serveTab(c wire, v visit) error {
	if v.Session == nil {
		return problem.New(problem.Invalid, "The attach frame names no session. Take one from the session list.")
	}
	// A page's id counts only with its key, so that knowing one takes nobody's control.
	kind, visitor := attachments.Tab, workspace.Visitor{Name: v.caller.Name}
	if v.Page != "" {
		visitor.Page = v.caller.Key.String() + v.Page
	}
	if link := v.caller.Link; link != nil {
		kind, visitor = attachments.Link, workspace.Visitor{Name: link.Name, Link: true}
	}
	visitor.Deflate = v.Deflate
	record, err := v.fleet.Attach(v.way, kind, v.caller.Actor, v.Session.String())
	if err != nil {
		return err
	}
	a, err := v.way.Workspace.Attach(v.identity(), visitor)
	if err != nil {
		return ended{record.End(err)}
	}
	context.AfterFunc(record.Context(), func() { a.End(context.Cause(record.Context())) })
	t := tab{counted{c, record}, s.audited(a, record, v), record, v.caller, v.target(v.way.Machine.String()), s.explain}
	go func() { _ = record.End(t.obey()) }()
	return ended{record.End(t.report())}
}

// admit is the tab's gate.
func (t tab) admit(frameType string, input int) error {
	rule, known := frameRules[frameType]
	if !known {
		return malformed("an unknown kind of frame")
	}
	if err := access.Decide(t.caller, rule.needs, t.target); err != nil {
		return err
	}
	if rule.acts {
		return t.record.Act(input)
	}
	return context.Cause(t.record.Context())
}

// obey handles the client's frames, in order.
func (t tab) obey() error {
	pong := func() { _ = sendEvent(t.wire, Event{Type: "pong"}) }
	for {
		kind, frame, err := t.wire.read(maxFrame)
		if err != nil {
			return err
		}
		switch {
		case isTransfer(kind, frame):
			err = applyTransfer(t.wire, t.attachment, t.admit, frame)
		case kind == websocket.MessageBinary:
			err = applyBinary(t.attachment, t.admit, frame)
		default:
			err = applyText(t.attachment, t.admit, frame, pong)
		}
		if over := context.Cause(t.record.Context()); over != nil {
			return over
		}
		if err != nil {
			t.attachment.Refuse(err)
		}
	}
}

// report sends the attachment's news until it ends.
func (t tab) report() error {
	for {
		update, err := t.attachment.Next()
		if err != nil {
			return err
		}
		if update.Layout != nil {
			t.record.NameSession(update.Layout.Name)
		}
		if sendUpdate(t.wire, update, t.explain) != nil {
			return errClientGone
		}
	}
}
