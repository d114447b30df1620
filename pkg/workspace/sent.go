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

// maxSent is how many panes' last sends are remembered.
const maxSent = 1024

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

// noteSend comes just before the keys.
func (m *Machine) noteSend(ctx context.Context, target tmuxhost.Pane) error {
	tail, err := m.host.Tail(ctx, target.Server, target.Pane, lookout.AnchorRows)
	if err != nil {
		return err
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
