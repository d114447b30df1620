package rig

import (
	"slices"
	"testing"
	"time"
)

// Measure times do, after an untimed prepare that may be nil, and returns the median.
func Measure(b *testing.B, name string, prepare, do func()) time.Duration {
	return Sample(b, name, func() time.Duration {
		if prepare != nil {
			prepare()
		}
		start := time.Now()
		do()
		return time.Since(start)
	})
}

// Sample reports the median and the worst of the times that once returns.
func Sample(b *testing.B, name string, once func() time.Duration) (median time.Duration) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			times = append(times, once())
		}
		slices.Sort(times)
		median = times[len(times)/2]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median.Seconds()*1000, "median-ms")
		b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
	})
	return median
}
