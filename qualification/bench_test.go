package qualification

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func BenchmarkStart(b *testing.B) {
	s, _, _ := local(b)
	rig.Measure(b, "after Ctrl-C", func() { s.Interrupt() }, s.Start)
	rig.Measure(b, "after kill -9", func() { s.Kill() }, s.Start)
}

func BenchmarkTab(b *testing.B) {
	s, machine, tmux := local(b)
	tmux.NewShell("small")
	tmux.Run("set", "-g", "history-limit", "500000")
	tmux.WaitFor(tmux.NewSession("large", "seq 500000; cat"), "500000")
	for _, name := range []string{"small", "large"} {
		session := s.Session(machine, name).Identity
		open := func() {
			tab := s.Open(machine, session)
			tab.WaitLive()
			tab.Close()
		}
		rig.Measure(b, "first screen of a closed session, "+name+" history", func() {
			rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })
		}, open)
		rig.Measure(b, "first screen of an open session, "+name+" history", nil, open)
	}

	pane := tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.WaitFor(pane, "ready")
	tab := s.Attach(machine, "echo")
	tab.TakeOver(200, 50)
	var seen int
	rig.Measure(b, "echo", func() { tab.Look(func(v *rig.View) { seen = v.Bytes }) }, func() {
		tab.Type(pane, "x")
		tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
	})

	pane, received := tmux.NewRecorder("paste", "")
	tab = s.Attach(machine, "paste")
	tab.TakeOver(0, 0)
	for _, size := range []int{400 << 10, 4000 << 10} {
		text := strings.Repeat("fifteen letters\n", size/16)
		rig.Measure(b, fmt.Sprintf("paste of %d KiB", size>>10), func() { seen = len(received()) }, func() {
			tab.Paste(pane, text)
			rig.Eventually(b, "it has arrived", func() bool { return len(received()) == seen+size })
		})
	}
}
