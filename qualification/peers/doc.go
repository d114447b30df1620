// Package peers holds the benchmarks that run OwlMux and other web terminals on
// the same work, in turn, in real Chromium. It knows each of them only as a user
// does, and times them all with one script in the page.
//
// OWLMUX_BENCH_ONLY lists the contenders to run, separated by commas, and
// OWLMUX_BENCH_PLOT names a file for the plot.
package peers
