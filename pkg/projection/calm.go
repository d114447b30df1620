package projection

import (
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// calm is how strongly two glimpses suggest that a flood is over. tmux counts no output, so its
// rate is told from the rows and from the history's length. A full history only goes round, and
// a flood can pass for steady in one glimpse out of three.
type calm int

const (
	restless calm = 0
	// steady is scrolling at up to steadyRate rows a second.
	steady calm = 1
	// still is half of the rows still being there.
	still calm = 4

	steadyRate = 2000
)

func judge(was, now *tmuxctl.Snapshot, between time.Duration) calm {
	scrolled, most := now.HistoryRows-was.HistoryRows, int(between.Seconds()*steadyRate)
	if round := now.HistoryLimit / 10; now.HistoryRows >= now.HistoryLimit-round {
		scrolled, most = scrolled+choose(scrolled < 0, round, 0), min(most, round/3)
	}
	if was.Rows != now.Rows || scrolled < 0 {
		return restless
	}
	kept, unmoved := 0, 0
	for y, r := range now.Visible {
		kept += choose(y+scrolled < was.Rows && was.Visible[min(y+scrolled, was.Rows-1)] == r, 1, 0)
		unmoved += choose(was.Visible[y] == r, 1, 0)
	}
	// Rows that are all alike, as under yes, prove nothing by being there.
	if 2*kept >= now.Rows && (scrolled == 0 || unmoved < now.Rows) {
		return still
	}
	return choose(scrolled > 0 && scrolled <= most, steady, restless)
}
