package tmuxctl_test

import (
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// The program closes its terminal and runs on. tmux 3.7 does not call that pane dead, yet refuses the paste.
func TestRefusedPasteLeavesNoBuffer(t *testing.T) {
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		pane := tmux.NewSession("s", "trap '' HUP; read go; exec sleep 5 <&- >&- 2>&-")
		tmux.Run("set", "-g", "remain-on-exit", "on", ";", "send-keys", "-t", pane, "Enter")
		client := attach(tmux, ignore)
		rig.Eventually(t, "a paste is refused", func() bool {
			pasted, err := tmuxctl.Paste(tmuxctl.Target{}, "x").Do(t.Context(), client)
			return err != nil || !pasted
		})
		rig.WantEqual(t, "the buffers", tmux.Run("list-buffers"), "")
		rig.WantEqual(t, "the next reply", rig.Must(tmuxctl.Describe(0).Do(t.Context(), client))(t).Session.Name, "s")
	})
}
