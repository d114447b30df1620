package projection

import "sync"

func (s *picture) withoutHistory() *picture {
	snapshot := *s.Snapshot
	snapshot.SavedX, snapshot.SavedY = 0, 0
	return &picture{Snapshot: &snapshot, visible: s.visible, screenOnly: true}
}

// drawing is a picture's frame, for each kind of viewer. Neither is made unless it is needed.
type drawing struct{ whole, screen func() *frame }

func newDrawing(now *picture, draw func(*picture) []byte) drawing {
	return drawing{
		whole:  sync.OnceValue(func() *frame { return &frame{plain: draw(now)} }),
		screen: sync.OnceValue(func() *frame { return &frame{plain: draw(now.withoutHistory())} }),
	}
}

func (d drawing) seenBy(v *Viewer) *frame { return choose(v.options.ScreenOnly, d.screen, d.whole)() }

// keepShown leaves out what is not needed to draw the window.
func (l *Layout) keepShown() {
	l.NativeClients, l.Dividers = 0, nil
	for i := range l.Panes {
		l.Panes[i].Command = ""
	}
}
