package browser

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestEveryPageIsAccessible(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("work")
	tmux.Run("split-window", "-h", "-d", "-t", pane, ";", "new-window", "-d", "-t", "work:")
	server, _ := rig.NewLocalServer(t, tmux)

	for name, device := range map[string]Device{"desktop": Desktop, "phone": Phone} {
		t.Run(name, func(t *testing.T) {
			link := rig.NewProxy(t, "tcp", server.API.URL.Host)
			p := Open(t, "http://"+link.Addr, device)
			schemes := rig.Either(map[string][]string{"desktop": {"dark"}, "phone": {"light"}}[name], []string{"light", "dark"})
			audit := func(state string) {
				t.Helper()
				for _, scheme := range schemes {
					features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
					Call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
					p.nextFrame()
					p.Audit(state + ", " + scheme)
				}
			}
			dialog := func(command, title string) {
				t.Helper()
				runCommand(p, command)
				p.WaitFor("dialog", title)
				audit(title)
				p.Type(kb.Escape)
			}

			p.EnterKey("wrong")
			p.WaitText("not this server")
			audit("signing in")
			Eval[chromedp.Void](p, `() => void document.body.append(document.createElement("button"))`)
			rig.WantEqual(t, "problems with a nameless button", len(p.axeProblems()), 1)
			Eval[chromedp.Void](p, `() => document.body.lastChild.remove()`)

			p.EnterKey(server.API.Key)
			p.WaitFor("button", "work")
			audit("Machines")
			p.OpenSession("work")
			p.WaitScreen(tmux, pane, "$")
			audit("an observer's tab")
			p.Click("Session menu")
			audit("the session's menu")
			p.Click("Kill session…")
			p.WaitFor("button", "Kill session")
			audit("killing")
			p.Click("Cancel")
			dialog("rename window", "Rename window")
			dialog("keyboard shortcuts", "Keyboard shortcuts")
			dialog("settings", "Settings")
			p.Press('K', kb.ModifierCtrl)
			p.WaitFor("listbox", "Matches")
			audit("the palette")
			p.Type(kb.Escape)

			link.Cut()
			p.WaitFor("region", "Detached")
			audit("a detached tab")

			runCommand(p, "show nodes")
			p.WaitText("serving")
			audit("Nodes")
			runCommand(p, "show machines")
			p.Click("Add Machine")
			p.Fill("Name", name)
			p.Fill("Account", "me")
			audit("adding a Machine")
			p.Click("Continue")
			p.WaitText("/install.sh")
			audit("enrolling")
		})
	}
}
