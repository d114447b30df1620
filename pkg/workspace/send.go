package workspace

import (
	"context"
	"slices"
	"time"

	"github.com/owlmux/owlmux/pkg/lookout"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// maxSent is how many panes' last sends are remembered.
	maxSent = 1024
	// aimHolds is less than another look would take.
	aimHolds = 2 * time.Millisecond
)

var errNothingSent = problem.New(problem.Conflict,
	"No `pane send` to this pane is remembered: there was none, or the Machine has reconnected since. Wait without --since-send, which searches all its text.")

// paneKey names a pane for good.
type paneKey struct {
	Server string
	Pane   tmuxctl.PaneID
}

// sent is where a pane's text ended when a script last typed into it.
type sent struct {
	paneKey
	place lookout.Place
}

// aimed is a pane that a send has found, and its end at that time.
type aimed struct {
	tmuxhost.Pane
	tail tmuxctl.Tail
	at   time.Time
}

func (m *Machine) aim(ctx context.Context, name string) (aimed, error) {
	pane, tail, err := m.host.FindTail(ctx, name, lookout.AnchorRows)
	return aimed{pane, tail, time.Now()}, err
}

// noteSend comes just before the keys. If they had to wait for their turn, it looks
// again, which also finds out that tmux has restarted.
func (m *Machine) noteSend(ctx context.Context, found aimed) (err error) {
	target, tail := found.Pane, found.tail
	if time.Since(found.at) > aimHolds {
		if tail, err = m.host.Tail(ctx, target.Server, target.Pane, lookout.AnchorRows); err != nil {
			return err
		}
	}
	m.attention.Sent(target.Server, target.Pane, time.Now())
	latest := sent{paneKey{target.Server, target.Pane}, lookout.End(tail)}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(slices.DeleteFunc(m.sent, func(s sent) bool { return s.paneKey == latest.paneKey }), latest)
	m.sent = m.sent[max(len(m.sent)-maxSent, 0):]
	return nil
}

func (m *Machine) lastSend(pane paneKey) (lookout.Place, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.sent, func(s sent) bool { return s.paneKey == pane }); i >= 0 {
		return m.sent[i].place, nil
	}
	return lookout.Place{}, errNothingSent
}

// Send types keys into a pane, or a session's active pane, holding control for just that long.
func (m *Machine) Send(ctx context.Context, name string, keys []byte, takeOver bool) error {
	_, err := working(m, func() (any, error) { return nil, m.send(ctx, name, keys, takeOver) })
	return err
}

func (m *Machine) send(ctx context.Context, name string, keys []byte, takeOver bool) error {
	target, err := m.aim(ctx, name)
	if err != nil {
		return err
	}
	return m.inTurn(ctx, func() error {
		if err := m.seize(ctx, &writer{}, takeOver); err != nil {
			return err
		}
		defer m.resign(nil)
		if err := m.noteSend(ctx, target); err != nil {
			return err
		}
		return m.host.Send(ctx, target.Pane, keys)
	})
}
