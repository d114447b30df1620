package tmuxhost

import (
	"context"

	"github.com/owlmux/owlmux/tmuxctl"
)

// History reads styled lines of a pane, if its session still is the same one.
func (h *Host) History(ctx context.Context, session Identity, pane tmuxctl.PaneID, span tmuxctl.Span) (tmuxctl.Lines, error) {
	if _, _, err := parseServer(session.Server); err != nil {
		return tmuxctl.Lines{}, err
	}
	install, err := h.installed(ctx)
	if err != nil {
		return tmuxctl.Lines{}, err
	}
	lines, err := run(ctx, h, existingServer, tmuxctl.CaptureLines(tmuxctl.Target{Session: session.ID, Pane: pane}, span, true))
	if err == nil && install.name(lines.Server) != session.Server {
		return tmuxctl.Lines{}, errReplaced
	}
	return lines, err
}

// Transcript finds a pane and reads all of it as plain lines.
func (h *Host) Transcript(ctx context.Context, name string) (Pane, []string, error) {
	pane, lines, err := findAndRead(ctx, h, name, func(pane tmuxctl.Where) tmuxctl.Command[tmuxctl.Lines] {
		return tmuxctl.CaptureLines(pane, tmuxctl.Span{Rows: tmuxctl.AllRows}, false)
	})
	return pane, lines.Text, err
}
