package projection_test

import (
	"io"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// slowLink carries about 2 MB/s, so that output queues up inside tmux.
type slowLink struct{ io.Reader }

func (l slowLink) Read(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return l.Reader.Read(p[:min(len(p), 2<<10)])
}

// tmux lets a quiet pane's output overtake a reply that waits behind a busy pane's.
func TestSnapshotJoinsLiveOutputBesideAFlood(t *testing.T) {
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("s", rig.SlowCounter)
	tmux.WaitFor(pane, ">\n<")
	// Beside a native client, tmux reads on however far behind we are.
	tmux.AttachNative("s", 80, 24)
	session := projection.New(0, func(tmuxctl.Attached) bool { return false })
	client := tmux.Control(session.Notify, func(output io.Reader) io.Reader { return slowLink{output} })
	go func() { _ = session.Run(t.Context(), client) }()
	tmux.Run("new-window", "-d", "-t", "s:", "while :; do seq 30000; sleep 0.25; done")

	for range rig.Rounds(100) {
		viewer := session.Join()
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
