package projection

import (
	"context"
	"reflect"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// A viewer's terminal is not tmux's, and tmux changes some things in silence. So
// after anything but plain text, a pane that is shown is audited: it is captured,
// and its viewers get a digest to compare themselves with.
const (
	// auditQuiet is how long a pane must be quiet first, and auditLatest how long one that never is may wait.
	auditQuiet  = 200 * time.Millisecond
	auditLatest = 2 * time.Second
)

// auditState is part of a pane.
type auditState struct {
	// since is when the audit to come was first needed, and zero if none is.
	since, lastOutput time.Time
	due               bool
	// doubted says that viewers may be wrong. Without it, an audit only learns the style.
	doubted bool

	// screen is tmux's last word. The rest is about the output since.
	screen    tmuxctl.Screen
	hadOutput bool
	passed    bool // some of it got through the filter
	lineFeeds int
}

// noteOutput takes output that the filter has just been fed.
func (s *Session) noteOutput(p *pane, passed []byte, now time.Time) {
	a, f, screen := &p.audit, &p.filter, &p.audit.screen
	a.lastOutput, a.hadOutput, a.passed = now, true, a.passed || len(passed) > 0
	a.lineFeeds += f.lineFeeds
	ordinary := screen.Wrap && !screen.Insert && !screen.Origin && screen.ScrollBottom-screen.ScrollTop == screen.Rows-1
	if f.intricate || len(passed) > 0 && !ordinary {
		s.doubt(p)
	} else if f.witness != 0 && !f.styleChecked {
		s.scheduleAudit(p)
	}
	f.intricate, f.lineFeeds = false, 0
}

// lookAtShown asks for what is cheap to know about each pane shown, to find changes that no output explains.
func (s *Session) lookAtShown(ctx context.Context) {
	for id, p := range s.panesWhere(func(p *pane) bool { return s.isSeen(p) && !s.state.Muted && !p.paused }) {
		// A client that has ended is Run's to report.
		_ = tmuxctl.Look(s.target(id)).Start(ctx, s.client, func(now tmuxctl.Screen, err error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if err == nil && !p.paused {
				s.noteScreen(p, now)
			}
		})
	}
}

func (s *Session) noteScreen(p *pane, now tmuxctl.Screen) {
	a := &p.audit
	if !a.passed && !reflect.DeepEqual(now, a.screen) {
		if a.hadOutput && now.Cols == a.screen.Cols && now.Rows == a.screen.Rows {
			// If the filter took that output for part of a string, tmux did not.
			p.filter.since = time.Time{}
		}
		p.filter.distrustStyle()
		s.invalidate(p)
	} else if a.hadOutput && !followsFromText(a.screen, now, a.lineFeeds) {
		s.doubt(p)
	}
	a.screen, a.hadOutput, a.passed, a.lineFeeds = now, false, false, 0
}

// followsFromText reports whether plain text with so many line feeds can have led from one screen to the other.
func followsFromText(was, now tmuxctl.Screen, lineFeeds int) bool {
	down, scrolled := now.CursorY-was.CursorY, now.HistoryRows-was.HistoryRows
	was.CursorX, was.CursorY, was.HistoryRows = now.CursorX, now.CursorY, now.HistoryRows
	return down >= 0 && scrolled >= 0 && down+scrolled >= lineFeeds && (scrolled == 0 || now.CursorY == now.Rows-1) && reflect.DeepEqual(was, now)
}

func (s *Session) doubt(p *pane) {
	p.audit.doubted = true
	s.scheduleAudit(p)
}

func (s *Session) scheduleAudit(p *pane) {
	a := &p.audit
	if !a.since.IsZero() || !s.isLive(p) {
		return
	}
	a.since = time.Now()
	var look func()
	look = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if wait := min(time.Until(a.lastOutput.Add(auditQuiet)), time.Until(a.since.Add(auditLatest))); wait > 0 {
			time.AfterFunc(wait, look)
			return
		}
		a.due = true
		nudge(s.wake)
	}
	time.AfterFunc(auditQuiet, look)
}

// auditDue starts the audits that are due, and waits for none.
func (s *Session) auditDue(ctx context.Context) error {
	for id, p := range s.panesWhere(func(p *pane) bool { return p.audit.due }) {
		if err := s.measure(ctx, p); err != nil {
			return err
		}
		s.mu.Lock()
		p.audit.due = false
		outputs := p.outputs
		s.mu.Unlock()
		err := tmuxctl.Capture(s.target(id), checkedHistory).Start(ctx, s.client, func(snapshot tmuxctl.Snapshot, err error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			p.audit.since = time.Time{}
			if err != nil || p.paused || s.inDoubt(p, outputs, &snapshot) {
				s.scheduleAudit(p)
			} else {
				s.finishAudit(p, readPicture(&snapshot))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) finishAudit(p *pane, now *picture) {
	a, f := &p.audit, &p.filter
	s.noteScreen(p, now.Screen)
	switch {
	case f.learnStyle(now), f.state != inGround && len(now.Pending) == 0:
		s.invalidate(p)
	case !a.doubted && (f.styleChecked || f.witness == 0):
	case !p.widths.note(now):
		s.doubt(p)
	default:
		a.doubted = false
		check := newDrawing(now, func(seen *picture) []byte { return appendCheck(startFrame(FrameOutput, p.ID, 0), seen, p.widths) })
		s.flush(p)
		for v := range s.viewers {
			v.offerOutput(p.ID, check.seenBy(v), time.Now())
		}
	}
}
