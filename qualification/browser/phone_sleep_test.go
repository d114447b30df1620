package browser

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAPhoneSleepsAndWakes(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	server, _ := rig.NewLocalServer(t, tmux)
	link := rig.NewProxy(t, "tcp", server.API.URL.Host)
	p := Open(t, "http://"+link.Addr, Phone)
	// Timers stand still while a phone sleeps, so the routine ping may be far off when it wakes.
	Eval[chromedp.Void](p, `() => { const after = setTimeout; setTimeout = (run, ms) => after(run, ms >= 8000 ? 1e9 : ms) }`)
	p.EnterKey(server.API.Key)
	p.OpenSession("work")
	// A page that is made to keep the focus is never hidden.
	showScreen := func(on bool) {
		Call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: on})
	}

	showScreen(false)
	Call(p, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: "frozen"})
	printTo(t, tmux, pane, " overnight")
	Call(p, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: "active"})
	showScreen(true)
	// Some versions of Chromium close the sockets of a page that they freeze.
	waitEqual(p, "whether the tab is live or says that it is not", true, func() bool {
		return p.Has("region", "Detached") || p.Screen(pane) == "recording overnight"
	})
	if p.Has("region", "Detached") {
		p.Click("Reattach")
	}
	p.WaitScreen(tmux, pane, "overnight")
	p.TakeControl()
	p.Click("Compose")
	p.Insert("dictated at length")

	// The network changes, and nothing tells the socket.
	showScreen(false)
	resume := link.Silence()
	showScreen(true)
	p.Click("Send")
	p.WaitText("Waiting for the server…")
	p.WaitFor("region", "Detached")
	rig.WantEqual(t, "the text that never arrived", focusedText(p), "dictated at length")

	resume()
	link.Cut()
	p.Click("Reattach")
	p.WaitFor("button", "Take control")
	p.Click("Send")
	rig.WaitReceived(t, received, "dictated at length\r")
}
