package browser

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// runCommand uses the palette.
func runCommand(p *Page, query string) {
	p.t.Helper()
	p.Press('K', kb.ModifierCtrl)
	p.WaitFor("combobox", "Machine, session, window or command")
	p.Insert(query)
	p.WaitFor("listbox", "Matches")
	p.Type("\n")
}

func TestThePaletteGoesAnywhere(t *testing.T) {
	t.Parallel()
	server, attic, cellar := rig.NewServer(t), rig.NewTmux(t), rig.NewTmux(t)
	pane, received := attic.NewRecorder("work", "")
	cellar.NewShell("work")
	cellar.NewShell("Workshop")
	logs := cellar.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "work:", "-n", "<b>Logs", "echo the logs; exec cat")
	server.NewMachine("attic", attic)
	server.NewMachine("cellar", cellar)
	p := SignIn(t, server, Desktop)

	runCommand(p, " LOGS ")
	p.WaitFor("heading", "work on cellar")
	p.WaitScreen(cellar, logs, "the logs")
	rig.WantEqual(t, "tmux's window, after only looking", cellar.Format("=work:", "#I"), "0")

	runCommand(p, "attic work")
	p.WaitFor("heading", "work on attic")
	p.WaitScreen(attic, pane, "recording")
	p.Type("typed at once")
	rig.WaitReceived(t, received, "typed at once")

	// tmux's own key for it, and the arrows. An open session gets no second tab.
	p.Press('b', kb.ModifierCtrl)
	p.Type("swork")
	p.WaitFor("option", "Workshop cellar")
	p.Type(kb.ArrowDown + kb.ArrowDown + kb.ArrowUp + kb.ArrowUp + "\n")
	p.WaitFor("heading", "work on cellar")
	if tabs := p.Tabs(); !slices.Equal(tabs, []string{"work", "work"}) {
		t.Fatalf("the tabs are %q", tabs)
	}

	runCommand(p, "new session attic")
	waitEqual(p, "attic's sessions", "xx", func() string { return attic.Format("work:", "#{S:x}") })
	p.WaitFor("heading", fmt.Sprint(attic.Format("$1:", "#S"), " on attic"))
	runCommand(p, "cellar")
	p.WaitFor("heading", "cellar")
	rig.WantEqual(t, "what the pane read", received(), "typed at once")
}
