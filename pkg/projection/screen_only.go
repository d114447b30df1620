package projection

import "sync"

// JoinScreenOnly adds a viewer that is told only what the session's windows show from now on: no
// history, and nothing that an alternate screen hides. Its checks bring that back once it shows.
func (s *Session) JoinScreenOnly() *Viewer { return s.join(true) }

func (s *picture) withoutHistory() *picture {
	snapshot := *s.Snapshot
	snapshot.SavedX, snapshot.SavedY = 0, 0
	return &picture{Snapshot: &snapshot, visible: s.visible, screenOnly: true}
}

// drawing is a picture's frame, for each kind of viewer. Neither is made unless it is needed.
type drawing struct{ whole, screen func() []byte }

func newDrawing(now *picture, draw func(*picture) []byte) drawing {
	return drawing{
		whole:  sync.OnceValue(func() []byte { return draw(now) }),
		screen: sync.OnceValue(func() []byte { return draw(now.withoutHistory()) }),
	}
}

func (d drawing) seenBy(v *Viewer) []byte { return choose(v.screenOnly, d.screen, d.whole)() }

// keepShown leaves out what is not needed to draw the window.
func (l *Layout) keepShown() {
	l.NativeClients, l.Dividers = 0, nil
	for i := range l.Panes {
		l.Panes[i].Command = ""
	}
}
