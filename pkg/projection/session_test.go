package projection_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestMain(m *testing.M) {
	rig.SeedProperties()
	m.Run()
}

// runThrough runs the session until the test ends, over a link that reaches tmux through *pipes.
func runThrough(t *testing.T, tmux *rig.Tmux, session *projection.Session, link io.ReadWriter, pipes *io.ReadWriter) {
	client := tmux.Control(session.Notify, func(tmuxPipes io.ReadWriter) io.ReadWriter {
		*pipes = tmuxPipes
		return link
	})
	var running sync.WaitGroup
	running.Go(func() { _ = session.Run(t.Context(), client) })
	t.Cleanup(running.Wait)
}

func takeFrames(viewer *projection.Viewer, view *rig.View) {
	for _, frame := range viewer.Take().Frames {
		view.TakeFrame(frame)
	}
}

var captureCommand = []byte(tmuxctl.Unaliased("capture-pane"))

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
	if bytes.Contains(p, captureCommand) {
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
	runThrough(t, tmux, session, link, &link.ReadWriter)

	for range rig.Rounds(5) {
		viewer := session.Join(projection.Options{})
		var view rig.View
		rig.Eventually(t, "live output follows a snapshot", func() bool {
			takeFrames(viewer, &view)
			return view.HasCounted(pane)
		})
		viewer.Leave()
		view.CheckCount(t, pane)
	}
}

// listeningLink passes nothing from tmux until the first capture has been asked for.
type listeningLink struct {
	io.ReadWriter
	attached bool
	asked    chan struct{}
	captures atomic.Int32
}

func (l *listeningLink) Read(p []byte) (int, error) {
	if l.attached {
		select {
		case <-l.asked:
		case <-time.After(rig.Patience):
			return 0, errors.New("the capture waits for an answer")
		}
	}
	n, err := l.ReadWriter.Read(p)
	l.attached = l.attached || bytes.Contains(p[:n], []byte("%session-changed"))
	return n, err
}

func (l *listeningLink) Write(p []byte) (int, error) {
	if bytes.Contains(p, captureCommand) && l.captures.Add(1) == 1 {
		close(l.asked)
	}
	return l.ReadWriter.Write(p)
}

func TestTheFirstScreenTakesOneRoundTrip(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewShell("s")
	pane := tmux.Run("new-window", "-P", "-F", "#{pane_id}", "-t", "s:", "echo second window; exec cat")
	tmux.WaitFor(pane, "second window")
	link, session := &listeningLink{asked: make(chan struct{})}, projection.New(0, func(tmuxctl.Attached) bool { return false })
	viewer := session.Join(projection.Options{})
	runThrough(t, tmux, session, link, &link.ReadWriter)

	var view rig.View
	rig.Eventually(t, "the active pane is shown", func() bool {
		takeFrames(viewer, &view)
		return strings.Contains(view.Latest(pane), "second window")
	})
	rig.WantEqual(t, "captures", link.captures.Load(), 1)
}
