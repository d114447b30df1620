package tmuxctl

import (
	"errors"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// Split says how a cell of a layout is divided.
type Split int

// The ways to divide a cell.
const (
	Leaf Split = iota // not divided: a pane
	LeftRight
	TopBottom
)

// Layout is a cell of a window: a pane, or a row or column of cells.
type Layout struct {
	X, Y, Cols, Rows int
	Split            Split
	Pane             PaneID   // of a Leaf
	Children         []Layout // otherwise
}

// maxLayoutDepth is more than any window has room for in practice.
const maxLayoutDepth = 256

var (
	errLayout  = errors.New("not a tmux layout")
	layoutCell = regexp.MustCompile(`^(\d{1,5})x(\d{1,5}),(\d{1,5}),(\d{1,5})(?:,(\d{1,10})|([{\[]))`)
)

// ParseLayout reads a layout such as "5e1b,80x24,0,0{40x24,0,0,0,39x24,41,0,1}".
func ParseLayout(text string) (Layout, error) {
	_, cells, _ := strings.Cut(text, ",")
	layout, rest, err := parseCell(cells, 0)
	if err != nil || rest != "" {
		return Layout{}, errLayout
	}
	return layout, nil
}

func parseCell(text string, depth int) (cell Layout, rest string, err error) {
	match := layoutCell.FindStringSubmatch(text)
	if match == nil || depth > maxLayoutDepth {
		return cell, "", errLayout
	}
	for i, field := range []*int{&cell.Cols, &cell.Rows, &cell.X, &cell.Y} {
		*field, _ = strconv.Atoi(match[i+1])
	}
	rest = text[len(match[0]):]

	var closer string
	switch match[6] {
	case "{":
		cell.Split, closer = LeftRight, "}"
	case "[":
		cell.Split, closer = TopBottom, "]"
	default:
		err = parseID('%', "%"+match[5], &cell.Pane)
		return cell, rest, err
	}
	for more := true; more; rest, more = strings.CutPrefix(rest, ",") {
		var child Layout
		if child, rest, err = parseCell(rest, depth+1); err != nil {
			return cell, "", err
		}
		cell.Children = append(cell.Children, child)
	}
	rest, closed := strings.CutPrefix(rest, closer)
	if !closed {
		return cell, "", errLayout
	}
	return cell, rest, nil
}

// Panes yields the layout's leaves, left to right and top to bottom.
func (l Layout) Panes() iter.Seq[Layout] {
	return func(yield func(Layout) bool) { l.walk(yield) }
}

func (l Layout) walk(yield func(Layout) bool) bool {
	if l.Split == Leaf {
		return yield(l)
	}
	for _, child := range l.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}
