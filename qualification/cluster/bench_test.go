package cluster

import (
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkHop compares the same work at the owner and through another node.
func BenchmarkHop(b *testing.B) {
	p := newPair(b)
	tmux := p.machine.Tmux
	pane := tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.NewSession("sink", "stty raw -echo; exec cat >/dev/null")
	tmux.Run("set", "-g", "history-limit", "100000")
	tmux.WaitFor(tmux.NewSession("log", "seq -f 'line %g of a long build log' 100000; cat"), "100000")
	session, large := p.a.Session("m", "echo").Identity, strings.Repeat("fifteen letters\n", 1000<<10/16)

	for _, via := range []struct {
		name string
		*rig.Server
	}{{"at the owner", p.a}, {"through the hop", p.b}} {
		tab := via.Attach("m", "echo")
		tab.TakeOver(200, 50)
		var seen int
		rig.Measure(b, "echo "+via.name, func() { tab.Look(func(v *rig.View) { seen = v.Bytes }) }, func() {
			tab.Type(pane, "x")
			tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
		})
		rig.Measure(b, "first screen "+via.name, nil, func() { via.Open("m", session).WaitLive() })
		rig.Measure(b, "sessions list "+via.name, nil, func() { via.CLI("", "sessions", "list", "m").Succeeds() })
		rig.Measure(b, "pane capture of 100,000 rows "+via.name, nil, func() { via.CLI("", "pane", "capture", "m", "log", "--history", "100000").Succeeds() })
		rig.Measure(b, "pane send of 1000 KiB "+via.name, nil, func() { via.CLI(large, "pane", "send", "m", "sink", "--take-over").Succeeds() })
	}
}
