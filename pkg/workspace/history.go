package workspace

import (
	"context"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/tmuxctl"
)

// History is part of a pane's history, as styled lines.
type History struct {
	Text string `json:"text"`
	// Total is how many rows of history tmux held.
	Total int `json:"total"`
}

// History reads a span of a pane. It changes nothing in tmux, so it needs no control.
func (m *Machine) History(ctx context.Context, session tmuxhost.Identity, pane tmuxctl.PaneID, span tmuxctl.Span) (History, error) {
	if span.Skip < 0 || span.Skip > 0 && span.Skip >= span.Rows || span.Rows < 0 || span.Rows > tmuxctl.AllRows {
		return History{}, problem.New(problem.Invalid, "rows must be 0 to %d, and skip 0 or less than rows.", tmuxctl.AllRows)
	}
	if span.Rows-span.Skip > maxHistory {
		return History{}, problem.New(problem.TooLarge, "One request reads up to %d rows of history. Ask for it in parts, with skip.", maxHistory)
	}
	return working(m, func() (History, error) {
		lines, err := m.host.History(ctx, session, pane, span)
		return History{projection.SelfContained(lines.Text), lines.HistoryRows}, err
	})
}

// Transcript is [Machine.Capture] for the whole history, with wrapped lines joined.
func (m *Machine) Transcript(ctx context.Context, name string) (Capture, error) {
	return working(m, func() (Capture, error) {
		target, lines, err := m.host.Transcript(ctx, name)
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, " ")
		}
		return Capture{target.Pane, strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"}, err
	})
}
