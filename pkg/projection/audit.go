package projection

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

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
		signal(s.wake)
	}
	time.AfterFunc(auditQuiet, look)
}

func (s *Session) isLive(p *pane) bool {
	return !p.paused && s.anyViewer(func(v *Viewer) bool { return v.live[p.ID] })
}

func (s *Session) isSeen(p *pane) bool {
	return s.anyViewer(func(v *Viewer) bool { return v.live[p.ID] && !v.hidden })
}

func (s *Session) anyViewer(matches func(*Viewer) bool) bool {
	for v := range s.viewers {
		if matches(v) {
			return true
		}
	}
	return false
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

func (f *filter) distrustStyle() { f.style.penKnown, f.styleChecked = false, false }

// learnStyle reads the style that tmux does not report from the last character
// written, if it can find that. It reports whether the filter's was wrong.
func (f *filter) learnStyle(s *picture) (wasWrong bool) {
	was := f.style
	// Under tmux's terminfo, a curses program puts line drawing in G1 once, as it starts, and later only shifts to it.
	if !f.designatedG1 && (s.Alternate || slices.ContainsFunc(s.Visible, func(r tmuxctl.Row) bool { return strings.ContainsRune(r.Text, shiftOut) })) {
		f.style.lineDrawing[1] = true
	}
	y := len(s.history) + s.CursorY - f.witnessAbove
	rows := slices.Concat(s.history, s.visible)
	if f.witness == 0 || y < 0 || y >= len(rows) {
		return false
	}
	runs := trimBlanks(rows[y].runs, func(*pen) bool { return false })
	if len(runs) == 0 {
		return false
	}
	cell := runs[len(runs)-1]
	if last, _ := utf8.DecodeLastRuneInString(cell.text); last != choose(cell.drawing, drawn(f.witness), f.witness) {
		return false
	}

	now := &f.style
	if !now.penKnown {
		now.pen, now.penKnown = cell.pen, true
	}
	if !f.styleChecked && cell.link != "" && now.link == "" {
		now.link = cell.link
	}
	if f.witness < utf8.RuneSelf && cell.drawing != now.drawing() {
		now.guessed = cell.drawing && !now.shifted
		now.shifted = now.shifted || cell.drawing
		now.lineDrawing[choose(now.shifted, 1, 0)] = cell.drawing
	}
	f.styleChecked = true
	return now.pen != was.pen || now.link != was.link || now.drawing() != was.drawing()
}

func (s *Session) panesWhere(matches func(*pane) bool) map[tmuxctl.PaneID]*pane {
	s.mu.Lock()
	defer s.mu.Unlock()
	panes := map[tmuxctl.PaneID]*pane{}
	for id, p := range s.panes {
		if matches(p) {
			panes[id] = p
		}
	}
	return panes
}
