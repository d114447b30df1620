package tmuxctl

import (
	"fmt"
	"math"
)

// AllRows reaches the top of any history.
const AllRows = math.MaxInt32

// Span is part of a pane, in rows of history counted up from its screen.
type Span struct {
	// Rows is how far up it starts.
	Rows int
	// Skip leaves out that many of the newest rows, and the screen too unless it is 0.
	Skip int
}

// Lines is a pane's text with wrapped rows joined. The first and the last may be parts of longer lines.
type Lines struct {
	Server Server
	// HistoryRows is all that tmux held above the screen.
	HistoryRows int
	// Text may be padded with spaces. If styled, it is as the rows of a [Snapshot].
	Text []string
}

// CaptureLines reads a span. tmux serves nobody else meanwhile, so keep it short where that matters.
func CaptureLines(t Where, span Span, styled bool) Command[Lines] {
	flags := fmt.Sprintf("-J -S -%d", span.Rows)
	if span.Skip > 0 {
		flags += fmt.Sprintf(" -E -%d", span.Skip+1)
	}
	if styled {
		flags += " -e"
	}
	return Command[Lines]{
		steps: []step{
			stepf("display-message -p -t %s %s", t.quoted(), formatOf[origin]()),
			captureStep(t, flags),
			// Joined lines cannot be counted, so a capture of one row shows how many lines a hook adds.
			captureStep(t, "-S 0 -E 0"),
		},
		decode: func(r reply) (Lines, error) {
			from, err := parseOne[origin](r.steps[0])
			text, added := r.steps[1], max(len(r.steps[2])-1, 0)
			return Lines{from.Server, from.history, text[:max(len(text)-added, 0)]}, err
		},
	}
}

type origin struct {
	Server
	history int
}

func (o *origin) columns() []column {
	return append(o.Server.columns(), column{"history_size", &o.history})
}
