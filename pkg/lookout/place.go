// Package lookout finds a pattern in what a pane has printed since some moment,
// from readings of its text alone. It must not reach tmux, or read a clock.
//
// tmux numbers rows from the top of the history, drops the oldest tenth of a
// full history, and reflows all of it on a resize. So a [Place] holds a row's
// number and also enough about the text to know it again. It compares only ink,
// the bytes that are not blank, which wrapping and padding leave alone.
package lookout

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// AnchorRows is how much history a reading needs for [End].
	AnchorRows = 32
	// MaxDepth is the most history that is searched, in rows.
	MaxDepth = 100_000
	// overlap is how many rows of history are searched again, for a match that is still being printed.
	overlap   = 100
	endingInk = 256
)

// Place divides a pane's text into old and new. Before the zero value, there is nothing.
type Place struct {
	Cols int
	// Row is the first that can hold new text, and Anchor the sum of the rows above it.
	Row, Anchor uint32
	// Old has the length and the sum of the old ink in each row from there. Programs can write over it.
	Old [][2]uint32
	// Ending is the last of the old ink, for when rows have lost their numbers.
	Ending []byte
	// Main is the place to go back to, while the alternate screen covers the main one.
	Main *Place `json:",omitempty"`
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func inkOf(rows []string) []string {
	ink := make([]string, len(rows))
	for i, row := range rows {
		ink[i] = string(slices.DeleteFunc([]byte(row), isBlank))
	}
	return ink
}

func sum(ink ...string) uint32 { return crc32.ChecksumIEEE([]byte(strings.Join(ink, "\n"))) }

func screenStart(tail tmuxctl.Tail) int { return max(len(tail.Rows)-max(tail.Height, 0), 0) }

// End is the place after all that a pane shows, or covers.
func End(tail tmuxctl.Tail) Place {
	p := endOfRows(tail)
	if tail.Alternate {
		screen := screenStart(tail)
		hidden := make([]string, len(tail.Rows)-screen)
		copy(hidden, tail.Hidden)
		tail.Rows = slices.Concat(tail.Rows[:screen], hidden)
		p.Main = new(endOfRows(tail))
	}
	return p
}

// on returns the place for the screen that shows. What the alternate one covers is no newer for showing again.
func (p Place) on(alternate bool) Place {
	if alternate && p.Main == nil {
		p.Main = new(p)
	} else if !alternate && p.Main != nil {
		return *p.Main
	}
	return p
}

func endOfRows(tail tmuxctl.Tail) Place {
	ink := inkOf(tail.Rows)
	all := strings.Join(ink, "")
	old := make([]int, len(ink))
	for i := range ink {
		old[i] = len(ink[i])
	}
	return placeAt(tail, ink, old, screenStart(tail), []byte(all[max(len(all)-endingInk, 0):]))
}

func placeAt(tail tmuxctl.Tail, ink []string, old []int, first int, ending []byte) Place {
	p := Place{Cols: tail.Cols, Row: uint32(tail.Top() + first), Anchor: sum(ink[max(first-AnchorRows, 0):first]...), Ending: ending}
	last := len(old)
	for last > first && old[last-1] == 0 {
		last--
	}
	for i := first; i < last; i++ {
		p.Old = append(p.Old, [2]uint32{uint32(old[i]), sum(ink[i][:old[i]])})
	}
	return p
}

// Depth is how much history the next reading should have, if the pane holds this much and goes on printing.
func (p Place) Depth(history int) int {
	return min(max(history-int(p.Row), 0)+AnchorRows+overlap, MaxDepth)
}

// divide returns how much of each row's ink is old, or nil if the reading does not go back far enough to tell.
func (p Place) divide(tail tmuxctl.Tail, ink []string) (old []int) {
	whole := tail.Top() <= 0 || tail.History-tail.Top() >= MaxDepth
	first, found := p.findAnchor(tail, ink)
	if !found && !whole {
		return nil
	}
	old = make([]int, len(ink))
	if !found {
		for i, left := 0, p.findEnding(strings.Join(ink, "")); left > 0; i++ {
			old[i] = min(left, len(ink[i]))
			left -= old[i]
		}
		return old
	}
	for i := range ink {
		if i < first {
			old[i] = len(ink[i])
		} else if i-first < len(p.Old) {
			if was := p.Old[i-first]; int(was[0]) <= len(ink[i]) && sum(ink[i][:was[0]]) == was[1] {
				old[i] = int(was[0])
			}
		}
	}
	return old
}

// findAnchor tries each number that the row can have now, the likeliest first.
func (p Place) findAnchor(tail tmuxctl.Tail, ink []string) (first int, found bool) {
	if p.Cols != tail.Cols {
		return 0, false
	}
	dropped, above := max(tail.HistoryLimit/10, 1), min(int(p.Row), AnchorRows)
	mayHaveDropped := tail.History >= tail.HistoryLimit-dropped
	first = int(p.Row) - tail.Top()
	if beyond := first - len(ink); beyond > 0 && mayHaveDropped {
		first -= beyond / dropped * dropped
	}
	for ; first >= above; first -= dropped {
		if first <= len(ink) && sum(ink[first-above:first]...) == p.Anchor {
			return first, true
		}
		if !mayHaveDropped {
			break
		}
	}
	return 0, false
}

// findEnding returns how much of the ink is old. If the old text has gone, none is.
func (p Place) findEnding(ink string) int {
	ending := string(p.Ending)
	if len(ending) < endingInk && strings.HasPrefix(ink, ending) {
		return len(ending)
	}
	if len(ending) < endingInk {
		return 0
	}
	// A command that was run again ends as it did before, so a copy with nothing after it is the last choice.
	at := strings.LastIndex(ink[:max(len(ink)-1, 0)], ending)
	if at < 0 {
		at = strings.LastIndex(ink, ending)
	}
	if at < 0 {
		return 0
	}
	return at + len(ending)
}

// advance leaves behind the history that has been searched, if the rows there can be known again.
func (p Place) advance(tail tmuxctl.Tail, ink []string, old []int) Place {
	screen := screenStart(tail)
	firstNew := 0
	for firstNew < screen && old[firstNew] == len(ink[firstNew]) {
		firstNew++
	}
	for _, first := range []int{max(firstNew, screen-overlap), firstNew} {
		anchor := slices.Sorted(slices.Values(ink[max(first-AnchorRows, 0):first]))
		if tail.Top()+first == 0 || len(anchor) == min(tail.Top()+first, AnchorRows) && 2*len(slices.Compact(anchor)) > len(anchor) {
			next := placeAt(tail, ink, old, first, p.Ending)
			next.Main = p.Main
			return next
		}
	}
	return p
}
