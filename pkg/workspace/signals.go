package workspace

import (
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
)

const (
	// maxAlerts bounds the alerts that wait for one client, which misses any more.
	maxAlerts = 32
	// copyInterval is the least time between a session's copies. The last one always arrives.
	copyInterval = 100 * time.Millisecond
)

var errCopyTooLarge = problem.New(problem.TooLarge,
	"A program tried to copy more than %d MiB, so the clipboard is unchanged. Copy less, or download it as a file.", projection.MaxClipboard>>20)

// relaySignals hands out a session's alerts and copies until the session ends.
func (m *Machine) relaySignals(session tmuxhost.Identity, s *shared) {
	copies := s.Copies()
	var rested <-chan time.Time
	for {
		select {
		case alert := <-s.Alerts():
			m.alert(session, s, alert)
		case copied := <-copies:
			m.copy(s, copied)
			copies, rested = nil, time.After(copyInterval)
		case <-rested:
			copies = s.Copies()
		case <-s.ctx.Done():
			return
		}
	}
}

// alert is where each bell and notification of an open session passes, once.
func (m *Machine) alert(session tmuxhost.Identity, s *shared, alert projection.Signal) {
	m.noteAlert(session, alert)
	m.mu.Lock()
	defer m.mu.Unlock()
	for a := range m.attachments {
		if a.session == s && !a.visitor.Link {
			select {
			case a.alerts <- alert:
			default:
			}
		}
	}
}

// copy gives what a program copied to the writer, if that is in this session.
func (m *Machine) copy(s *shared, copied projection.Signal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writer == nil || m.writer.attachment == nil || m.writer.attachment.session != s {
		return
	}
	a := m.writer.attachment
	if copied.Kind == projection.CopyTooLarge {
		a.Refuse(errCopyTooLarge)
		return
	}
	select {
	case <-a.copies:
	default:
	}
	a.copies <- copied
}
