package projection

import (
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// calm is how strongly a glimpse suggests that a flood is over. tmux counts no output, so its
// rate is told from the rows and from the history's length. A full history only goes round, and
// a flood can pass for steady in up to one glimpse out of three.
type calm int

const (
	restless calm = 0
	// steady is scrolling at up to steadyRate rows a second.
	steady calm = 1
	// still is half of the rows still being there.
	still calm = 4

	steadyRate = 2000
)

// judge compares a glimpse with the last one, and with the history's length lookEvery before it.
func judge(was, now *tmuxctl.Snapshot, recentRows int) calm {
	most := int(steadyRate * lookEvery / time.Second)
	round := now.HistoryLimit / 10
	if now.HistoryRows < now.HistoryLimit-round {
		round = 0
	} else {
		most = min(most, round/3)
	}
	since := func(rows int) int { return now.HistoryRows - rows + choose(now.HistoryRows < rows, round, 0) }
	scrolled, lately := since(was.HistoryRows), since(recentRows)
	if was.Rows != now.Rows || min(scrolled, lately) < 0 {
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
	return choose(scrolled > 0 && lately <= most, steady, restless)
}
