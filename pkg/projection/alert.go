package projection

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// A pane may raise alertBurst alerts of each kind at once, and then alertRate a second.
	alertBurst = 8
	alertRate  = 2
	// alertBacklog is how many alerts may wait for the reader of [Session.Alerts].
	alertBacklog = 256
)

// Signal is a bell, a notification or a copy, from a pane in any of the session's windows.
type Signal struct {
	Kind   SignalKind
	Window tmuxctl.WindowID
	Pane   tmuxctl.PaneID
	Text   string
}

// Alerts receives each bell and notification, once.
func (s *Session) Alerts() <-chan Signal { return s.alerts }

// Copies receives what a program copied. A copy that waits gives way to a later one.
func (s *Session) Copies() <-chan Signal { return s.copies }

// admit keeps those of the filter's signals that are within the pane's rate, and the last copy.
func (p *pane) admit(now time.Time) {
	for _, signal := range p.filter.heard {
		if signal.kind == Copy || signal.kind == CopyTooLarge {
			p.copied = signal
			continue
		}
		limit := choose(signal.kind == Bell, &p.bells, &p.notifications)
		if *limit == nil {
			*limit = rate.NewLimiter(alertRate, alertBurst)
		}
		if (*limit).AllowN(now, 1) {
			p.raised = append(p.raised, signal)
		}
	}
	p.filter.heard = nil
}

// announce passes on what was admitted, once the pane's window is known.
func (s *Session) announce(p *pane) {
	for _, alert := range p.raised {
		select {
		case s.alerts <- Signal{alert.kind, p.Window, p.ID, alert.text}:
		default:
		}
	}
	if p.copied.kind != "" {
		select {
		case <-s.copies:
		default:
		}
		s.copies <- Signal{p.copied.kind, p.Window, p.ID, p.copied.text}
	}
	p.raised, p.copied = nil, heardSignal{}
}
