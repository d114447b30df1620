package projection

import (
	"math"
	"slices"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Where [tmuxctl.Window.NarrowCanCrash], nothing that we send may leave a pane narrower than a wide character.
const (
	narrowest = 2
	// mainLayoutCols leaves that much beside main-vertical's main pane, at its default width.
	mainLayoutCols = 80 + 1 + narrowest
)

var errTooNarrow = problem.New(problem.TmuxFailed,
	"Nothing was done: a pane could become one column wide, on which tmux before 3.6 can crash. Widen the pane or the window first.")

func fragileLayout(w tmuxctl.Window) (tree tmuxctl.Layout, fragile bool) {
	tree, err := tmuxctl.ParseLayout(w.UnzoomedLayout)
	return tree, w.NarrowCanCrash && err == nil
}

// spare is how many columns a cell can lose. tmux takes them from a row of cells in turn.
func spare(cell tmuxctl.Layout) int {
	if cell.Split == tmuxctl.Leaf {
		return max(cell.Cols-narrowest, 0)
	}
	least := math.MaxInt
	for _, child := range cell.Children {
		least = min(least, spare(child))
	}
	return least * choose(cell.Split == tmuxctl.LeftRight, len(cell.Children), 1)
}

// leastCols is the narrowest that all the windows can become.
func leastCols(windows []tmuxctl.Window) (least int) {
	for _, w := range windows {
		if tree, fragile := fragileLayout(w); fragile {
			least = max(least, tree.Cols-spare(tree))
		}
	}
	return least
}

// spareNarrowPanes shortens a resize, and refuses a split or a layout that has no room.
func spareNarrowPanes(a *tmuxctl.Action) error {
	for _, w := range a.Windows {
		tree, fragile := fragileLayout(w)
		panes := slices.Collect(tree.Panes())
		i := slices.IndexFunc(panes, func(p tmuxctl.Layout) bool { return p.Pane == a.Pane })
		switch {
		case !fragile:
		case a.Verb == "next_layout" && w.ID == a.Window && len(panes) > 1 && tree.Cols < max(mainLayoutCols, len(panes)*(narrowest+1)):
			return errTooNarrow
		case i < 0:
		case a.Verb == "split_right" && panes[i].Cols <= 2*narrowest:
			return errTooNarrow
		default:
			return shorten(a, tree)
		}
	}
	return nil
}

// shorten stops a resize where the cell that gives way has no more to give. See [appendDividers] for which line moves.
func shorten(a *tmuxctl.Action, tree tmuxctl.Layout) error {
	row, at := nearestRow(tree, a.Pane)
	if len(row) < 2 {
		return nil
	}
	line := min(at, len(row)-2)
	left, right := spare(row[line]), spare(row[line+1])
	switch {
	case a.Verb == "resize_pane" && a.Cols > 0:
		own, other := choose(at == line, left, right), choose(at == line, right, left)
		a.Cols = min(max(a.Cols, row[at].Cols-own), row[at].Cols+other)
	case a.Verb == "resize_left", a.Verb == "resize_right":
		room := choose(a.Verb == "resize_left", left, right)
		if a.Cells = min(a.Cells, room); room == 0 {
			return errTooNarrow
		}
	}
	return nil
}

// nearestRow finds the innermost row of cells that holds a pane, and which of them does.
func nearestRow(cell tmuxctl.Layout, pane tmuxctl.PaneID) (row []tmuxctl.Layout, at int) {
	for i, child := range cell.Children {
		for leaf := range child.Panes() {
			if leaf.Pane != pane {
				continue
			}
			if row, at = nearestRow(child, pane); row == nil && cell.Split == tmuxctl.LeftRight {
				return cell.Children, i
			}
			return row, at
		}
	}
	return nil, 0
}
