package browser

import (
	"slices"
	"testing"

	"github.com/chromedp/cdproto/network"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, machine := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)

	for _, name := range []string{"<b>", "日本語", "it's", "a b", "#{pid}", "-t"} {
		p.Fill("Session name", name)
		p.Click("New session")
		p.WaitFor("button", "You have control")
		p.Click("Close " + name)

		pane := tmux.Format(server.Session(machine, name).ID.String()+":", "#{pane_id}")
		p.OpenSession(name)
		p.WaitScreen(tmux, pane, "$")
		p.WaitFor("heading", name+" on "+machine)
		p.WaitFor("button", "Take control")
		if Eval[bool](p, `() => !!document.querySelector("b")`) {
			t.Fatal("a name became markup")
		}
		p.Click("Close " + name)
	}
}

func TestSixteenTabsAndSigningOut(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("work")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)

	for range 16 {
		p.OpenSession("work")
		p.WaitScreen(tmux, pane, "$")
	}
	p.Click("Machines")
	p.Click("work")
	p.WaitText("16 tabs are open")
	if tabs := p.Tabs(); !slices.Equal(tabs, slices.Repeat([]string{"work"}, 16)) {
		t.Fatalf("the tabs are %q", tabs)
	}

	stored := Eval[int](p, `async () => localStorage.length + sessionStorage.length + (await indexedDB.databases()).length`)
	cookies := Call(p, network.GetCookies, network.GetCookiesParams{}).Cookies
	if url := Eval[string](p, `() => location.href`); stored > 0 || len(cookies) > 0 || url != server.URL+"/" {
		t.Fatalf("the page keeps %d items and %d cookies, and is at %s", stored, len(cookies), url)
	}

	p.Click("Sign out")
	p.WaitFor("textbox", "API key")
	rig.Eventually(t, "the last attachment leaves tmux", func() bool { return tmux.Clients() == 0 })
	p.EnterKey(server.API.Key)
	p.WaitFor("button", "work")
	if tabs := p.Tabs(); len(tabs) > 0 {
		t.Fatalf("signing out left the tabs %q", tabs)
	}
}
