package tmuxhost

import (
	"context"
	"slices"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// screensAtOnce keeps one command short, since tmux serves nobody while it runs one.
const screensAtOnce = 200

// Census lists every pane, and names the run of tmux as [Identity.Server] does.
// It starts no server and attaches to nothing. Without a server, it is empty.
func (h *Host) Census(ctx context.Context) (server string, census tmuxctl.Census, err error) {
	install, err := h.installed(ctx)
	if err != nil {
		return "", census, err
	}
	census, err = run(ctx, h, existingServer, tmuxctl.TakeCensus())
	if problem.Is(err, problem.TmuxFailed) || err == nil && !tmuxctl.Supports(census.Version) {
		// A survey tells an old server from one that was just exiting.
		if _, _, cause := h.survey(ctx); cause != nil {
			err = cause
		}
	}
	if noServer(err) {
		return "", tmuxctl.Census{}, nil
	}
	return install.name(census.Server), census, err
}

// Screens returns the visible rows of those panes that still exist.
func (h *Host) Screens(ctx context.Context, panes []tmuxctl.Placed) (map[tmuxctl.PaneID][]string, error) {
	screens := map[tmuxctl.PaneID][]string{}
	for some := range slices.Chunk(panes, screensAtOnce) {
		rows, err := run(ctx, h, existingServer, tmuxctl.CaptureScreens(some))
		if noServer(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		for i, p := range some {
			screens[p.Pane] = rows[i]
		}
	}
	return screens, nil
}
