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

	"github.com/owlmux/owlmux/qualification/rig"
)

const runs = 5

// A row is one kind of work, with each contender's samples. Less is better.
type row struct {
	title, unit string
	// limit is what an infinite sample outlasted.
	limit time.Duration
	// worst judges by the worst sample, in place of the median.
	worst bool
	// detail keeps it out of the plot.
	detail  bool
	names   []string
	samples map[string][]float64
}

// plotted gathers rows across benchmarks.
var plotted []*row

func (r *row) add(name string, sample float64) {
	if r.samples == nil {
		r.samples = map[string][]float64{}
	}
	if r.samples[name] == nil {
		r.names = append(r.names, name)
	}
	r.samples[name] = append(r.samples[name], sample)
}

// lost reports whether a contender has outlasted the limit.
func (r *row) lost(name string) bool { return slices.Contains(r.samples[name], math.Inf(1)) }

// spared reports whether a contender skips further runs: it has lost, or is a
// lesser peer whose runs add up to the limit.
func (r *row) spared(name string) bool {
	var spent float64
	for _, sample := range r.samples[name] {
		spent += sample
	}
	return r.lost(name) || !isMain(name) && spent > float64(r.limit.Milliseconds())
}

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
	case r.unit == "KiB" && sample >= 1024:
		return digits(sample/1024) + " MiB"
	}
	return digits(sample) + " " + r.unit
}

// ratio is a contender's figure over OwlMux's, which is only a bound if one of them lost.
func (r *row) ratio(name string) (ratio float64, bound, ok bool) {
	if name == owlMux || r.samples[name] == nil || r.samples[owlMux] == nil || r.lost(owlMux) && r.lost(name) {
		return 0, false, false
	}
	return r.bounded(r.figure(name)) / r.bounded(r.figure(owlMux)), r.lost(owlMux) || r.lost(name), true
}

func (r *row) verdict(name string) string {
	ratio, bound, ok := r.ratio(name)
	if !ok {
		return ""
	}
	verdict := digits(ratio) + "x better"
	if ratio < 1 {
		verdict = digits(1/ratio) + "x worse"
	}
	if bound {
		verdict = "over " + verdict
	}
	return "OwlMux " + verdict
}

func (r *row) print() {
	fmt.Printf("\n%s\n", r.title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, name := range r.names {
		samples := r.samples[name]
		fmt.Fprintf(table, "  %-14s\tmedian %s\t%s to %s\tn=%d\t%s\n", name, r.format(quantile(samples, 0.5)),
			r.format(slices.Min(samples)), r.format(slices.Max(samples)), len(samples), r.verdict(name))
	}
	_ = table.Flush()
}

// report publishes rows, and ends a benchmark that has none below it.
func report(b *testing.B, rows ...*row) {
	publish(b, rows...)
	rig.RanOnce(b)
}

// publish prints rows, and adds them to the plot.
func publish(b *testing.B, rows ...*row) {
	for _, r := range rows {
		if len(r.names) > 0 {
			r.print()
			if !r.detail {
				plotted = append(plotted, r)
			}
		}
	}
	if path := os.Getenv("OWLMUX_BENCH_PLOT"); path != "" {
		rig.Check(b, writePlot(path, plotted))
	}
}
