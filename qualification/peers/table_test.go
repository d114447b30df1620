package peers

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
	"text/tabwriter"
	"time"
)

const runs = 5

// A row is one kind of work, with each contender's samples. Less is better.
type row struct {
	title, unit string
	// limit is what an infinite sample outlasted.
	limit time.Duration
	// worst judges by the worst sample, in place of the median.
	worst   bool
	names   []string
	samples map[string][]float64
}

// finished holds the rows so far, for the plot.
var finished []*row

func (r *row) add(name string, sample float64) {
	if r.samples == nil {
		r.samples = map[string][]float64{}
	}
	if r.samples[name] == nil {
		r.names = append(r.names, name)
	}
	r.samples[name] = append(r.samples[name], sample)
}

// lost reports whether a contender has outlasted the limit, after which it is spared further runs.
func (r *row) lost(name string) bool { return slices.Contains(r.samples[name], math.Inf(1)) }

func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[max(0, int(math.Ceil(q*float64(len(samples))))-1)]
}

func (r *row) figure(name string) float64 {
	if r.worst || r.lost(name) {
		return slices.Max(r.samples[name])
	}
	return quantile(r.samples[name], 0.5)
}

// bounded is a sample, or the limit that it outlasted.
func (r *row) bounded(sample float64) float64 {
	if math.IsInf(sample, 1) {
		return float64(r.limit.Milliseconds())
	}
	return sample
}

func digits(value float64) string {
	decimals := 0
	for bound := 100.0; decimals < 2 && math.Abs(value) < bound; bound /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func (r *row) format(sample float64) string {
	switch {
	case math.IsInf(sample, 1):
		return fmt.Sprintf("over %g s", r.limit.Seconds())
	case r.unit == "ms" && sample >= 1000:
		return digits(sample/1000) + " s"
	}
	return digits(sample) + " " + r.unit
}

// ratio is OwlMux's figure over a contender's, in words.
func (r *row) ratio(name string) string {
	if name == owlMux || r.samples[owlMux] == nil || r.lost(owlMux) && r.lost(name) {
		return ""
	}
	ratio, over := r.bounded(r.figure(owlMux))/r.bounded(r.figure(name)), ""
	if r.lost(owlMux) || r.lost(name) {
		over = "over "
	}
	if ratio > 1 {
		return fmt.Sprintf("OwlMux %s%sx worse", over, digits(ratio))
	}
	return fmt.Sprintf("OwlMux %s%sx better", over, digits(1/ratio))
}

func (r *row) print() {
	fmt.Printf("\n%s\n", r.title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, name := range r.names {
		samples := r.samples[name]
		fmt.Fprintf(table, "  %-14s\tmedian %s\t%s to %s\tn=%d\t%s\n", name, r.format(quantile(samples, 0.5)),
			r.format(slices.Min(samples)), r.format(slices.Max(samples)), len(samples), r.ratio(name))
	}
	_ = table.Flush()
}

// report prints rows, and adds them to the plot. It ends a benchmark, whose runs
// are its own: -benchtime only turns the empty loop that keeps it from running again.
func report(b *testing.B, rows ...*row) {
	for _, r := range rows {
		if len(r.names) > 0 {
			r.print()
			finished = append(finished, r)
		}
	}
	for b.Loop() {
	}
	b.ReportMetric(0, "ns/op")
}
