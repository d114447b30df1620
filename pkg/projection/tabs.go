package projection

import "slices"

const (
	tabWidth = 8
	// widestTab is the most cells that tmux keeps as one tab.
	widestTab = 32
	joiner    = '\u200d'
)

// tabSpan is the columns that a tab covers.
type tabSpan struct{ from, to int }

// placeTabs guesses where a row's tabs are. From 3.6, tmux captures a tab without
// its width, and the stops may have moved since. No text is pushed off the row.
func placeTabs(r row, s *picture, widths widthTable) (spans []tabSpan) {
	for _, nextStop := range []func(x int) int{
		func(x int) int {
			if i, _ := slices.BinarySearch(s.TabStops, x+1); i < len(s.TabStops) {
				return s.TabStops[i]
			}
			return s.Cols - 1
		},
		func(x int) int { return min(x-x%tabWidth+tabWidth, s.Cols-1) },
		func(x int) int { return x + 1 },
	} {
		x, possible, last := 0, true, rune(0)
		spans = spans[:0]
		for _, piece := range r.runs {
			for _, c := range piece.text {
				if c == '\t' {
					to := nextStop(x)
					spans, possible, x = append(spans, tabSpan{x, to}), possible && x < to && to-x <= widestTab, to
				} else if last != joiner {
					x += widths.of(c)
				}
				last = c
			}
		}
		if possible && x <= s.Cols {
			break
		}
	}
	return spans
}
