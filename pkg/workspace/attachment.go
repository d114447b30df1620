package workspace

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/tmuxctl"
)

var attachmentsOpen = promauto.NewGauge(prometheus.GaugeOpts{
	Name: "owlmux_attachments", Help: "Attachments open on Machines that this node owns.",
})

// maxRefusals bounds the refusals that wait for a client; further ones would only repeat them.
const maxRefusals = 16

// Visitor is who an attachment is for.
type Visitor struct {
	// Name is shown to the others who watch.
	Name string
	// Page is shared by attachments between which control moves unasked.
	Page string
	// Link is set for a share link, which sees its session's screen and no more.
	Link bool
	// Deflate says that its client takes compressed frames.
	Deflate bool
}

// Attachment is one tab's view of one session. One goroutine may call Next while
// another calls the rest.
type Attachment struct {
	machine  *Machine
	visitor  Visitor
	identity tmuxhost.Identity
	session  *shared
	viewer   *projection.Viewer
	ctx      context.Context
	end      context.CancelCauseFunc

	changed        chan struct{}
	refusals       chan error
	alerts, copies chan projection.Signal
	done           atomic.Int64 // verbs finished, that the client has not been told of

	// layout is the last that the client was told.
	layout atomic.Pointer[projection.Layout]

	// These are guarded by the Machine's lock.
	control    Control
	transfers  map[uint32]*moving
	toldPeople *People
	edition    int

	// These belong to Next.
	begun bool
	told  Control
}

// Attach opens a session as an observer. Whether that works shows in [Attachment.Next].
func (m *Machine) Attach(session tmuxhost.Identity, visitor Visitor) (*Attachment, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, err := m.share(session)
	if err != nil {
		return nil, err
	}
	viewer := s.Join(projection.Options{ScreenOnly: visitor.Link, Deflate: visitor.Deflate})
	a := &Attachment{
		machine: m, visitor: visitor, identity: session, session: s, viewer: viewer, transfers: map[uint32]*moving{},
		changed: make(chan struct{}, 1), refusals: make(chan error, maxRefusals),
		alerts: make(chan projection.Signal, maxAlerts), copies: make(chan projection.Signal, 1),
	}
	a.control = m.controlFor(a)
	a.ctx, a.end = context.WithCancelCause(s.ctx)
	m.attachments[a] = struct{}{}
	s.audience.add(visitor)
	m.peopleChanged()
	attachmentsOpen.Inc()
	context.AfterFunc(a.ctx, a.leave)
	return a, nil
}

// End ends the attachment, and never the session. The first cause stands.
func (a *Attachment) End(cause error) { a.end(cause) }

func (a *Attachment) leave() {
	a.Release()
	a.viewer.Leave()
	attachmentsOpen.Dec()
	m := a.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.attachments, a)
	a.session.audience.remove(a.visitor)
	m.peopleChanged()
	m.unshare(a.session)
}

// Update is what to tell a client, in this order. Any part may be empty.
type Update struct {
	projection.News
	Signal  projection.Signal
	People  *People
	Control Control
	Refusal error
	Done    int
}

// Next waits for news, or returns why the attachment has ended.
func (a *Attachment) Next() (update Update, err error) {
	select {
	case <-a.viewer.Ready():
	case <-a.changed:
	case update.Signal = <-a.alerts:
	case update.Signal = <-a.copies:
	case update.Refusal = <-a.refusals:
	case <-a.ctx.Done():
		// The last output is what a detached tab keeps showing.
		if update.News = a.viewer.Take(); len(update.Frames) == 0 {
			err = context.Cause(a.ctx)
		}
		return update, err
	}
	// These are read first, so that they follow the refusals, layouts and snapshots that came before them.
	if done := a.done.Load(); len(a.refusals) == 0 {
		update.Done = int(done)
		a.done.Add(-done)
	}
	a.machine.mu.Lock()
	control := a.control
	a.machine.mu.Unlock()
	update.News = a.viewer.Take()
	a.noteLayout(update.Layout)
	if a.begun = a.begun || update.Layout != nil; a.begun && control != a.told {
		update.Control, a.told = control, control
	}
	if a.begun {
		update.People = a.newPeople(update.Control != "")
	}
	return update, nil
}

// announce is called with the Machine's lock held.
func (a *Attachment) announce(control Control) {
	a.control = control
	a.wake()
}

func (a *Attachment) wake() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// Refuse passes a problem on to [Attachment.Next].
func (a *Attachment) Refuse(err error) {
	if errors.Is(err, tmuxctl.ErrClosed) {
		return // the attachment is about to end, with the session's fate
	}
	select {
	case a.refusals <- err:
	default:
	}
}

// Ack returns credit.
func (a *Attachment) Ack(bytes int) error { return a.viewer.Ack(bytes) }

// SetHidden says whether nobody can see the attachment.
func (a *Attachment) SetHidden(hidden bool) { a.viewer.SetHidden(hidden) }

// Refresh asks for a new snapshot of a pane that is shown.
func (a *Attachment) Refresh(pane tmuxctl.PaneID) error { return a.viewer.Refresh(pane) }
