package tmuxctl_test

import (
	"io"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestPaneThatDiesWhileTextIsLoadedGetsNone(t *testing.T) {
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		pane := tmux.NewSession("s", "cat")
		tmux.Run("set", "-g", "remain-on-exit", "on", ";", "copy-mode", "-t", pane)
		script := rig.Must(tmuxctl.Pour(tmuxctl.Target{}, tmuxctl.Server{Version: tmux.Format(pane, "#{version}")}, "text").Script())(t)
		var stdout strings.Builder
		pour := tmux.Command("if-shell", "-F", "1", script.Argument)
		pour.Stdout = &stdout
		stdin := rig.Must(pour.StdinPipe())(t)
		rig.Check(t, pour.Start())
		rig.Eventually(t, "tmux waits for the text", func() bool { return tmux.Format(pane, "#{pane_in_mode}") == "0" })
		tmux.Run("send-keys", "-t", pane, "C-d")
		rig.Eventually(t, "the pane is dead", func() bool { return tmux.Format(pane, "#{pane_dead}") == "1" })

		rig.Must(io.WriteString(stdin, script.Input))(t)
		rig.Check(t, stdin.Close())
		rig.Check(t, pour.Wait())
		rig.WantEqual(t, "it was poured", rig.Must(script.Result([]byte(stdout.String())))(t), false)
		rig.WantEqual(t, "buffers left", tmux.Run("list-buffers"), "")
	})
}
