package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkHop compares the same work at the owner and through another node, with no test proxy in the hop or the tunnel.
func BenchmarkHop(b *testing.B) {
	rig.Once(b, "all", func(b *testing.B) {
		c, tmux := rig.NewCluster(b, 2, "--peer-advertise="), rig.NewTmux(b)
		pane := tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
		tmux.NewSession("sink", "stty raw -echo; exec cat >/dev/null")
		tmux.Run("set", "-g", "history-limit", "100000")
		tmux.WaitFor(tmux.NewSession("log", "seq -f 'line %g of a long build log' 100000; cat"), "100000")
		owner, ingress := c.Nodes[0], c.Nodes[1]
		owner.NewMachine("m", tmux)
		report := func(name string, t []rig.Times) {
			fmt.Printf("%s: at the owner %s, through the hop %s, which adds %.2f ms\n", name, t[0], t[1], (t[1].Median()-t[0].Median()).Seconds()*1000)
		}

		echoes := make([]rig.Times, 2)
		for round := range 10 {
			tab := c.Nodes[round%2].Attach("m", "echo")
			tab.TakeOver(200, 50)
			var seen int
			echoes[round%2] = append(echoes[round%2], rig.InTurn(50, func() {
				<-time.After(5 * time.Millisecond)
				tab.Look(func(v *rig.View) { seen = v.Bytes })
			}, func() {
				tab.Type(pane, "x")
				tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
			})[0]...)
			slices.Sort(echoes[round%2])
			tab.Close()
		}
		report("echo", echoes)

		session, large := owner.Session("m", "echo").Identity, strings.Repeat("fifteen letters\n", 1000<<10/16)
		compare := func(name string, work func(*rig.Server)) {
			report(name, rig.InTurn(7, nil, func() { work(owner) }, func() { work(ingress) }))
		}
		compare("first screen", func(s *rig.Server) { s.Open("m", session).WaitLive() })
		compare("sessions list", func(s *rig.Server) { s.CLI("", "sessions", "list", "m").Succeeds() })
		compare("pane capture of 100,000 rows", func(s *rig.Server) { s.CLI("", "pane", "capture", "m", "log", "--history", "100000").Succeeds() })
		compare("pane send of 1,000 KiB", func(s *rig.Server) { s.CLI(large, "pane", "send", "m", "sink", "--take-over").Succeeds() })
	})
}
