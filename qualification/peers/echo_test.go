package peers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

const lineLength = 50

// typist presses letters at its own pace, without waiting for their echoes.
type typist struct {
	// gap is the least time between keys, and the most is a frame longer.
	gap, limit time.Duration
	predicted  bool
}

// typeLine times each of count letters at a new prompt.
func (t typist) typeLine(s *seat, count int) []timing {
	line, texts := s.settle(), make([]string, count)
	for i := range texts {
		line += string(rune('a' + i%26))
		texts[i] = line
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
	const lines = 4
	t := typist{gap: 10 * time.Millisecond, limit: 2 * time.Second}
	median := &row{title: "Echo on loopback, median", unit: "ms", limit: t.limit}
	p99 := &row{title: "Echo on loopback, p99", unit: "ms", limit: t.limit}
	seats := takeSeats(b, loopback, owlMux, owlMuxHop, ttydSSH, ttydLocal, zellijWeb)
	for range runs {
		took := map[*seat][]float64{}
		for range lines {
			for _, s := range seats {
				for _, timing := range t.typeLine(s, lineLength) {
					took[s] = append(took[s], timing.Took)
				}
			}
		}
		for _, s := range seats {
			median.add(s.name, between(took[s], 0.5))
			p99.add(s.name, between(took[s], 0.99))
		}
	}
	report(b, median, p99)
	if chosen(owlMux) && chosen(owlMuxHop) {
		direct := median.figure(owlMux)
		added := median.figure(owlMuxHop) - direct
		fmt.Printf("The hop adds %s, which is %.0f%% of the median.\n", median.format(added), 100*added/direct)
	}
}
