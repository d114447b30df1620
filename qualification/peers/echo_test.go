package peers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// typist presses letters at its own pace, without waiting for their echoes.
type typist struct {
	// gap is the least time between keys, and the most is a frame longer.
	gap, limit time.Duration
	predicted  bool
}

// typeLine times each of count letters after line, which is on the screen.
func (t typist) typeLine(s *seat, line string, count int) []timing {
	texts := make([]string, count)
	for i := range texts {
		// No three in a row recur, here or in a flood. Only those are sought, since a peer that lags can garble the line.
		line += string(rune('a' + i*(3+2*(i/26))%26))
		texts[i] = line[len(line)-3:]
	}
	s.expect(t.predicted, texts...)
	random := rand.New(rand.NewPCG(1, uint64(s.prompts)))
	for _, text := range texts {
		time.Sleep(t.gap/2 + time.Duration(random.Int64N(int64(time.Second/60))))
		release := s.page.Hold(rune(text[len(text)-1]), kb.ModifierNone)
		time.Sleep(t.gap / 2)
		release()
	}
	return s.timings(count, t.limit)
}

// between is a quantile of times that the page rounded to 0.1 ms, interpolated within that step.
func between(samples []float64, q float64) float64 {
	const step = 0.1
	value, below, same := quantile(samples, q), 0.0, 0.0
	for _, sample := range samples {
		if math.Abs(sample-value) < step/2 {
			same++
		} else if sample < value {
			below++
		}
	}
	return value + step*((q*float64(len(samples))-below)/max(same, 1)-0.5)
}

// BenchmarkEcho leaves out a key's way to the page, which is the same for all and would hide their differences.
func BenchmarkEcho(b *testing.B) {
	t := typist{gap: 10 * time.Millisecond, limit: 2 * time.Second}
	median := &row{title: "Echo on loopback, median", unit: "ms", limit: t.limit}
	p99 := &row{title: "Echo on loopback, p99", unit: "ms", limit: t.limit}
	seats := takeSeats(b, loopback, owlMux, owlMuxHop, ttydSSH, ttydLocal, zellijWeb)
	for range runs {
		for _, s := range seats {
			lines, keys := 2, 100
			if !isMain(s.name) {
				lines, keys = 1, 40 // enough for a median
			}
			var took []float64
			for range lines {
				for _, timing := range t.typeLine(s, s.settle(), keys) {
					took = append(took, timing.Took)
				}
			}
			median.add(s.name, between(took, 0.5))
			if isMain(s.name) {
				p99.add(s.name, between(took, 0.99))
			}
		}
	}
	report(b, median, p99)
	if chosen(owlMux) && chosen(owlMuxHop) {
		direct := median.figure(owlMux)
		added := median.figure(owlMuxHop) - direct
		fmt.Printf("The hop adds %s, which is %.0f%% of the median.\n", median.format(added), 100*added/direct)
	}
}

func totals(timings []timing) (times []float64) {
	for _, timing := range timings {
		times = append(times, timing.total())
	}
	return times
}

// BenchmarkBeside times echoes while the next pane floods, and while OwlMux uploads a file.
func BenchmarkBeside(b *testing.B) {
	// The worst of 70 is as often above the p99 as below it.
	const keys = 70
	t := typist{gap: 15 * time.Millisecond, limit: 5 * time.Second}
	flood, big := floodCommand(b), filepath.Join(rig.TempDir(b), "big")
	rig.Check(b, os.WriteFile(big, nil, 0o600))
	rig.Check(b, os.Truncate(big, 2<<30))
	for _, route := range []route{loopback, narrowBrowser, narrowMachine} {
		b.Run(route.name, func(b *testing.B) {
			seats := takeSeats(b, route, owlMux, ttydSSH)
			measure := func(what string, seats []*seat, begin func(*seat) (end func())) *row {
				r := &row{title: fmt.Sprintf("Echo %s, %s, p99", what, route.name), unit: "ms", limit: t.limit}
				for range runs {
					for _, s := range seats {
						if !r.spared(s.name) {
							prompt := s.settle()
							end := begin(s)
							r.add(s.name, slices.Max(totals(t.typeLine(s, prompt, keys))))
							end()
						}
					}
				}
				return r
			}
			uploaders := slices.DeleteFunc(slices.Clone(seats), func(s *seat) bool { return s.name != owlMux })
			report(b, measure("beside a flood", seats, func(s *seat) func() {
				next := s.tmux.Run("split-window", "-h", "-d", "-P", "-F", "#{pane_id}", "-t", session, flood)
				time.Sleep(time.Second)
				return func() { s.tmux.Run("kill-pane", "-t", next) }
			}), measure("in an upload", uploaders, func(s *seat) func() {
				s.page.Drop(s.page.CellAt(firstPane, 1, 1), big)
				s.page.WaitText("iB of 2.0 GiB")
				return func() {
					s.page.Click("Cancel: Uploading big")
					waitUntil(s.page, `!document.body.innerText.includes("Uploading big")`)
					s.page.ClickCell(firstPane, 1, 1)
				}
			}))
		})
	}
}

// BenchmarkFarTyping times a typed character, predicted or echoed, after a line's first.
func BenchmarkFarTyping(b *testing.B) {
	t := typist{gap: 130 * time.Millisecond, limit: 2 * time.Second, predicted: true}
	r := &row{title: "A typed character at 100 ms round trip", unit: "ms", limit: t.limit}
	seats := takeSeats(b, route{browser: rig.Distance{Delay: 50 * time.Millisecond}}, owlMux, ttydSSH)
	for range runs {
		for _, s := range seats {
			r.add(s.name, quantile(totals(t.typeLine(s, s.settle(), 6))[1:], 0.5))
		}
	}
	report(b, r)
}
