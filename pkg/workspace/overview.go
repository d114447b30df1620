package workspace

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/tmuxctl"
)

// readingLife is how long one reading serves every watcher.
const readingLife = time.Second

// readings shares the work of reading a Machine. There is no timer: only a watcher's request starts one.
type readings struct {
	flight singleflight.Group
	// last belongs to the flight.
	last time.Time
}

// Overview describes every session, and which need a person. It attaches to nothing, and changes nothing in tmux.
func (m *Machine) Overview(ctx context.Context) (attention.Overview, error) {
	// The reading outlives a watcher who gives up, so that a slow Machine is ready for the next.
	done := m.readings.flight.DoChan("", func() (any, error) {
		return working(m, func() (any, error) { return nil, m.read() })
	})
	select {
	case result := <-done:
		if result.Err != nil {
			return attention.Overview{}, result.Err
		}
		return m.attention.Overview(), nil
	case <-ctx.Done():
		return attention.Overview{}, context.Cause(ctx)
	}
}

func (m *Machine) read() (err error) {
	if time.Since(m.readings.last) < readingLife {
		return nil
	}
	r := attention.Reading{Asked: time.Now()}
	if r.Run, r.Census, err = m.host.Census(m.ctx); err != nil {
		return err
	}
	r.Native = tmuxhost.CountNative(r.Clients)
	if r.Screens, err = m.host.Screens(m.ctx, m.attention.Stale(r)); err != nil {
		return err
	}
	m.attention.Update(r)
	m.readings.last = time.Now()
	return nil
}

// Saw records that a person has looked at a window of the session. One that has just closed is no error.
func (a *Attachment) Saw(window tmuxctl.WindowID) {
	layout := a.layout.Load()
	if layout == nil {
		return
	}
	if i := slices.IndexFunc(layout.Windows, func(w projection.Window) bool { return w.ID == window }); i >= 0 {
		a.machine.attention.Saw(a.identity.Server, window, layout.Windows[i].Bell, time.Now())
	}
}

// noteTyping records that the writer has answered the window shown.
func (a *Attachment) noteTyping() {
	if layout := a.layout.Load(); layout != nil {
		a.machine.attention.Typed(a.identity.Server, layout.Window, time.Now())
	}
}

func (m *Machine) noteAlert(session tmuxhost.Identity, alert projection.Signal) {
	m.attention.Alerted(session.Server, alert.Window, alert.Pane, attention.Mark{Reason: attention.Reason(alert.Kind), Text: alert.Text, At: time.Now()})
}

// noteLayout follows what the client is told, if that is anything.
func (a *Attachment) noteLayout(layout *projection.Layout) {
	if layout == nil {
		return
	}
	if was := a.layout.Swap(layout); was != nil && was.Window == layout.Window && (was.Cols != layout.Cols || was.Rows != layout.Rows) {
		a.machine.attention.Resized(a.identity.Server, a.identity.ID, time.Now())
	}
}
