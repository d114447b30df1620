package qualification

import (
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// What a slow link still has to carry is counted, not timed.
func TestCtrlCStopsAFloodOnASlowLink(t *testing.T) {
	const bytesPerSecond, mostOwed = 2_000_000 / 8, 512 << 10
	s, machine, tmux := local(t)
	pane := tmux.NewShell("work")
	link := rig.NewProxy(t, "tcp", s.API.URL.Host)
	link.Tap(func() rig.Tap {
		return func(_ bool, bytes []byte) { time.Sleep(time.Duration(len(bytes)) * time.Second / bytesPerSecond) }
	})
	far := s.In(t)
	far.URL = "http://" + link.Addr
	tab := far.Attach(machine, "work")
	tab.TakeOver(0, 0)

	tab.Type(pane, "PS1='stop''ped'; yes\r")
	var before int
	tab.Wait("the link is full", func(v *rig.View) bool { before = v.Bytes; return before > mostOwed })
	tab.Type(pane, "\x03")
	tab.Wait("the prompt is back", func(v *rig.View) bool {
		if v.Bytes-before > mostOwed {
			t.Fatalf("%d bytes came after Ctrl-C", v.Bytes-before)
		}
		return strings.Contains(v.Latest(pane), "stopped")
	})
}
