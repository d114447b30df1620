package rig

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// Times are samples, in order of length.
type Times []time.Duration

// Quantile is the time that this share of the samples does not exceed.
func (t Times) Quantile(share float64) time.Duration {
	return t[min(int(share*float64(len(t))), len(t)-1)]
}

// Median is the middle time.
func (t Times) Median() time.Duration { return t.Quantile(0.5) }

// AsFastAs is the ratio of the medians.
func (t Times) AsFastAs(other Times) float64 { return other.Median().Seconds() / t.Median().Seconds() }

func (t Times) String() string {
	ms := func(d time.Duration) string {
		if d >= 100*time.Millisecond {
			return fmt.Sprint(d.Milliseconds())
		}
		return fmt.Sprintf("%.3g", d.Seconds()*1000)
	}
	if len(t) >= 100 {
		return fmt.Sprintf("%s ms (p99 %s, worst %s)", ms(t.Median()), ms(t.Quantile(0.99)), ms(t.Quantile(1)))
	}
	return fmt.Sprintf("%s ms (%s to %s)", ms(t.Median()), ms(t[0]), ms(t.Quantile(1)))
}

// InTurn times the works in turn, so that noise falls on all alike. prepare may be nil, and comes untimed before each.
func InTurn(runs int, prepare func(), works ...func()) []Times {
	all := make([]Times, len(works))
	for range runs {
		for i, work := range works {
			if prepare != nil {
				prepare()
			}
			start := time.Now()
			work()
			all[i] = append(all[i], time.Since(start))
		}
	}
	for _, times := range all {
		slices.Sort(times)
	}
	return all
}

// Once runs a benchmark that chooses its own number of runs and prints its own figures.
func Once(b *testing.B, name string, run func(b *testing.B)) {
	b.Run(name, func(b *testing.B) {
		fmt.Printf("\n%s\n", b.Name())
		run(b)
		RanOnce(b)
	})
}

// RanOnce ends such a benchmark. Without a loop, -benchtime would run it again.
func RanOnce(b *testing.B) {
	for b.Loop() {
	}
	b.ReportMetric(0, "ns/op")
}
