package projection_test

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"testing"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestMain(m *testing.M) {
	rig.SeedProperties()
	m.Run()
}

// jammedLink stops reading from tmux around each capture that is sent.
type jammedLink struct {
	io.ReadWriter
	jam           sync.RWMutex
	before, after func()
}

func (l *jammedLink) Read(p []byte) (int, error) {
	l.jam.RLock()
	l.jam.RUnlock() //nolint:staticcheck // only the wait is wanted
	return l.ReadWriter.Read(p)
}

func (l *jammedLink) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("capture-pane")) {
		l.jam.Lock()
		defer l.jam.Unlock()
		l.before()
		defer l.after()
	}
	return l.ReadWriter.Write(p)
}

// tmux lets a quiet pane's output overtake a reply that waits behind a busy pane's.
func TestSnapshotJoinsLiveOutputBesideAFlood(t *testing.T) {
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("s", rig.SlowCounter)
	tmux.WaitFor(pane, ">\n<")
	flood := tmux.Run("new-window", "-d", "-P", "-t", "s:", "while read round; do seq 50000; echo end of $round.; done")
	// Beside a native client, tmux reads on however far behind we are.
	tmux.AttachNative("s", 80, 24)

	round := 0
	link := &jammedLink{
		before: func() {
			round++
			tmux.Run("send-keys", "-t", flood, fmt.Sprint(round), "Enter")
			tmux.WaitFor(flood, fmt.Sprintf("end of %d.", round))
		},
		after: func() {
			captured := tmux.Screen(pane)
			rig.Eventually(t, "the counter has gone on", func() bool { return tmux.Screen(pane) != captured })
		},
	}
	session := projection.New(0, func(tmuxctl.Attached) bool { return false })
	client := tmux.Control(session.Notify, func(pipes io.ReadWriter) io.ReadWriter {
		link.ReadWriter = pipes
		return link
	})
	var running sync.WaitGroup
	running.Go(func() { _ = session.Run(t.Context(), client) })
	t.Cleanup(running.Wait)

	for range rig.Rounds(5) {
		viewer := session.Join(projection.Options{})
		var view rig.View
		rig.Eventually(t, "live output follows a snapshot", func() bool {
			_, frames := viewer.Take()
			for _, frame := range frames {
				view.TakeFrame(frame)
			}
			return view.HasCounted(pane)
		})
		viewer.Leave()
		view.CheckCount(t, pane)
	}
}
