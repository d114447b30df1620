package workspace

import (
	"context"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Control is the writer pointer as one attachment sees it.
type Control string

// Who has control.
const (
	Free  Control = "free"
	Held  Control = "held"
	Yours Control = "yours"
)

var (
	errHeld = problem.New(problem.ControlHeld,
		"Someone else has control of this Machine, so nothing was done. Choose Take over, or pass --take-over.")
	errNotWriter = problem.New(problem.NotWriter, "You do not have control, so that was not sent. Take control first.")
)

// writer is whoever has control. Its fields are guarded by the Machine's lock.
type writer struct {
	attachment *Attachment // nil for a one-shot send
	size       projection.Size
}

// inTurn runs do while no other write or change of writer does.
func (m *Machine) inTurn(ctx context.Context, do func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
		return do()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// seize moves the pointer, then waits until tmux has run all that the last
// writer sent. The caller has the turn.
func (m *Machine) seize(ctx context.Context, w *writer, takeOver bool) error {
	m.mu.Lock()
	if !takeOver && m.controlFor(w.attachment) == Held {
		m.mu.Unlock()
		return errHeld
	}
	m.point(w)
	last := m.lastWritten
	m.mu.Unlock()

	if w.attachment == nil || last != w.attachment.session {
		last.flush(ctx)
	}
	if err := context.Cause(ctx); err != nil {
		m.resign(w.attachment)
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastWritten = nil
	if w.attachment != nil {
		m.lastWritten = w.attachment.session
	}
	return nil
}

// flush waits until tmux has run all that was written to the session, if there is one.
func (s *shared) flush(ctx context.Context) {
	if s == nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A client that has ended holds no keys.
	defer context.AfterFunc(s.ctx, cancel)()
	_ = s.Sync(ctx)
}

// point sets the writer and its size, and tells all the others. m.mu is held.
func (m *Machine) point(w *writer) {
	var next *Attachment
	if w != nil && w.attachment != nil {
		next = w.attachment
		next.session.SetSize(w.size)
	}
	if old := m.writer; old != nil && old.attachment != nil && (next == nil || next.session != old.attachment.session) {
		old.attachment.session.SetSize(projection.Size{})
	}
	m.writer = w
	m.peopleChanged()
	for a := range m.attachments {
		if a != next {
			a.announce(m.controlFor(a))
			a.reviewTransfers()
		}
	}
}

// controlFor says whether a, or with nil a one-shot send, may take control unasked. m.mu is held.
func (m *Machine) controlFor(a *Attachment) Control {
	if a != nil && a.visitor.Link {
		return Held // whether it is would tell of other sessions
	}
	if m.writer == nil {
		return Free
	}
	if holder := m.writer.attachment; holder != nil && a != nil && (holder == a || a.visitor.Page != "" && a.visitor.Page == holder.visitor.Page) {
		return Free
	}
	return Held
}

// resign frees the pointer if a, or with nil a one-shot send, has it.
func (m *Machine) resign(a *Attachment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writer != nil && m.writer.attachment == a {
		m.point(nil)
	}
}

// Take makes the attachment the writer, in order: the old writer stops, the
// size is set, the panes it changed are captured, and only then is it told.
// A zero size leaves the windows alone.
func (a *Attachment) Take(size projection.Size, takeOver bool) error {
	if size != (projection.Size{}) {
		if err := size.Validate(); err != nil {
			return err
		}
	}
	m := a.machine
	return m.inTurn(a.ctx, func() error {
		if err := m.seize(a.ctx, &writer{a, size}, takeOver); err != nil {
			return err
		}
		if err := a.session.ReadBindings(a.ctx); err != nil {
			return err
		}
		if err := a.session.Sync(a.ctx); err != nil {
			return err
		}
		return a.ifWriter(func(*writer) { a.announce(Yours) })
	})
}

// Release gives up control, if the attachment has it.
func (a *Attachment) Release() { a.machine.resign(a) }

// Resize follows the writer's viewport. With fit it applies against native clients too, from now on.
func (a *Attachment) Resize(cols, rows int, fit bool) error {
	if err := (projection.Size{Cols: cols, Rows: rows}).Validate(); err != nil {
		return err
	}
	return a.ifWriter(func(w *writer) {
		w.size.Cols, w.size.Rows = cols, rows
		if fit {
			w.size.Fits++
		}
		a.session.SetSize(w.size)
	})
}

// ifWriter is the one check of the pointer. It runs do under the Machine's lock.
func (a *Attachment) ifWriter(do func(*writer)) error {
	m := a.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writer == nil || m.writer.attachment != a {
		return errNotWriter
	}
	do(m.writer)
	return nil
}

// write is the only way from an attachment to tmux's input.
func (a *Attachment) write(send func() error) error {
	return a.machine.inTurn(a.ctx, func() error {
		if err := a.ifWriter(func(*writer) {}); err != nil {
			return err
		}
		if a.machine.quiescing.Load() {
			return errQuiescing
		}
		a.noteTyping()
		return send()
	})
}

// Type sends the writer's keys.
func (a *Attachment) Type(pane tmuxctl.PaneID, keys []byte) error {
	return a.write(func() error { return a.viewer.Type(a.ctx, pane, keys, a.Refuse) })
}

// Press sends the writer's modified key.
func (a *Attachment) Press(pane tmuxctl.PaneID, key projection.Key) error {
	return a.write(func() error { return a.viewer.Press(a.ctx, pane, key, a.Refuse) })
}

// Paste sends the writer's paste.
func (a *Attachment) Paste(pane tmuxctl.PaneID, text string) error {
	return a.write(func() error { return a.viewer.Paste(a.ctx, pane, text, a.Refuse) })
}
