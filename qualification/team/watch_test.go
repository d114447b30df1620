package team

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// everything is all the terminal bytes that a tab was ever sent.
func everything(v *rig.View) string {
	var all strings.Builder
	for _, pictures := range v.Pictures {
		for _, picture := range pictures {
			fmt.Fprintf(&all, "%s%s", picture.Snapshot, picture.Output)
		}
	}
	return all.String()
}

func TestALinkIsSentOnlyTheScreen(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("work")
	server, machine := rig.NewLocalServer(t, tmux)
	run := func(command, shown string) {
		tmux.Run("send-keys", "-t", pane, command, "Enter")
		tmux.WaitFor(pane, shown)
	}
	// The widths of unusual characters are sent too, by their code points.
	secrets := []string{"scrolled-off", "hidden-behind", "270c:"}
	run(`printf 'scrolled-%s \342\234\214\n' off; seq 30 | sed s/^/row/`, "row30")
	owner := server.Attach(machine, "work")
	owner.WaitText(pane, "270c:")
	run(`printf 'hidden-%s\n\033[?1049h\033[Hin-the-%s' behind editor; read _; printf '\033]9;note\a\033]52;c;Y29waWVk\a\a\033[3;3Hmoved'; read _`, "in-the-editor")

	link := server.Dial()
	link.Ask(rig.Must(server.API.AddLink(t.Context(), machine, api.NewLink{Session: "work"}))(t).Token, machine, server.Session(machine, "work").Identity)
	link.WaitText(pane, "in-the-editor")
	late := server.Attach(machine, "work")
	late.Look(func(v *rig.View) {
		for _, secret := range secrets {
			rig.WantEqual(t, "whether a key's snapshot holds "+secret, strings.Contains(everything(v), secret), true)
		}
	})

	owner.TakeOver(0, 0)
	owner.Type(pane, "\r")
	owner.Wait("the writer has the alerts and the copy", func(v *rig.View) bool { return len(v.Alerts) == 2 && len(v.Copies) == 1 })
	link.WaitText(pane, ";screen\x1b\\")
	var id tmuxctl.PaneID
	rig.Check(t, id.UnmarshalText([]byte(pane)))
	link.Send(api.Request{Type: "refresh", Pane: &id})
	link.Wait("there is a new snapshot", func(v *rig.View) bool { return len(v.Pictures[pane]) > 1 })
	link.Look(func(v *rig.View) {
		for _, secret := range secrets {
			if strings.Contains(everything(v), secret) {
				t.Errorf("the link was sent %q", secret)
			}
		}
		rig.WantEqual(t, "the link's alerts, copies, key tables and commands",
			fmt.Sprint(len(v.Alerts), len(v.Copies), v.Keys != nil, v.Layout.Panes[0].Command != ""), "0 0 false false")
	})
}
