package tmuxctl_test

import (
	"fmt"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestWatchingSurvivesHooksAndPanesThatGo(t *testing.T) {
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		gone, stays := tmux.NewShell("gone"), tmux.NewShell("stays")
		tmux.Run("set-hook", "-g", "after-capture-pane", "display-message -p hook", ";", "set-hook", "-g", "after-list-panes", "display-message -p hook")
		panes := rig.Must(rig.Plain(tmux, tmuxctl.TakeCensus()))(t).Panes
		tmux.Run("kill-pane", "-t", gone)

		screens := rig.Must(rig.Plain(tmux, tmuxctl.CaptureScreens(panes)))(t)
		rig.WantEqual(t, "the screens", fmt.Sprint(len(screens[0]), len(screens[1]), screens[1][0]), "0 24$")
		rig.WantEqual(t, "the tail's top", rig.Must(rig.Plain(tmux, tmuxctl.ReadTail(panes[1].Pane, 10)))(t).Top(), 0)
		if _, err := rig.Plain(tmux, tmuxctl.ReadVitals(panes[0].Pane)); err == nil {
			t.Fatal("a pane that has gone has vitals")
		}
		tmux.Run("has-session", "-t", stays)

		tmux.Run("set", "-g", "exit-empty", "off", ";", "kill-pane", "-t", stays)
		rig.WantEqual(t, "panes without sessions", len(rig.Must(rig.Plain(tmux, tmuxctl.TakeCensus()))(t).Panes), 0)
	})
}
