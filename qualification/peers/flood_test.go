package peers

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// timeAlone has the shell time a command in a tmux with no client.
func timeAlone(b *testing.B, tmux *rig.Tmux, command string) float64 {
	line := fmt.Sprintf("TIMEFORMAT=%%3R; { time %s; } 2>took; %s wait-for -S end", command, tmux.Binary)
	tmux.Run("send-keys", "-t", session, line, "Enter", ";", "wait-for", "end")
	took := rig.Must(os.ReadFile(filepath.Join(tmux.Dir, "took")))(b)
	return 1000 * rig.Must(strconv.ParseFloat(strings.TrimSpace(string(took)), 64))(b)
}

// BenchmarkCat times long output, from Enter until the next prompt. It always includes
// tmux alone. The lesser peers, for time, get only the plain log.
func BenchmarkCat(b *testing.B) {
	alone := newShell(b)
	fixSize(alone)
	everySeat := takeSeats(b, loopback, everyTerminal...)
	for _, work := range []struct{ name, title, command string }{
		{"plain", "cat of a 30 MB log", "cat " + writeLog(b, plain, 30e6)},
		{"seq", "seq 1000000", "seq 1000000"},
		{"coloured", "cat of a coloured 10 MB log", "cat " + writeLog(b, coloured, 10e6)},
		{"CJK", "cat of a CJK 10 MB log", "cat " + writeLog(b, cjk, 10e6)},
	} {
		b.Run(work.name, func(b *testing.B) {
			r := &row{title: work.title, unit: "ms", limit: 8 * time.Second}
			for range runs {
				for _, s := range everySeat {
					if !r.spared(s.name) && (isMain(s.name) || work.name == "plain") {
						r.add(s.name, s.timeUntil(s.prepare(work.command), r.limit, func() { s.page.Type("\n") }))
						s.settle()
					}
				}
				r.add(noClient, timeAlone(b, alone, work.command))
			}
			report(b, r)
		})
	}
}

// BenchmarkInterrupt times Ctrl-C in a flood, until the next prompt. The peer, whose trials are long, has fewer.
func BenchmarkInterrupt(b *testing.B) {
	flood := floodCommand(b)
	for _, route := range []route{narrowBrowser, narrowMachine} {
		b.Run(route.name, func(b *testing.B) {
			seats := takeSeats(b, route, owlMux, ttydSSH)
			// The moments of the key are spread evenly over a span of the flood's life.
			measure := func(when string, from, span time.Duration, trials, peerEvery int) *row {
				r := &row{title: fmt.Sprintf("Ctrl-C %s, %s, worst", when, route.name), unit: "ms", limit: 15 * time.Second, worst: true}
				for i := range trials {
					for _, s := range seats {
						if r.spared(s.name) || s.name != owlMux && i%peerEvery != peerEvery/2 {
							continue
						}
						s.expect(false, "", s.prepare(flood))
						s.page.Type("\n")
						time.Sleep(from + span*time.Duration(i)/time.Duration(trials))
						s.page.Press('c', kb.ModifierCtrl)
						r.add(s.name, s.timings(2, r.limit)[1].total())
						s.settle()
					}
				}
				return r
			}
			report(b,
				measure("in a flood", time.Second, 600*time.Millisecond, 20, 4),
				measure("in a flood's first second", 100*time.Millisecond, 900*time.Millisecond, 5, 1))
		})
	}
}
