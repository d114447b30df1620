package browser

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSettingsAndReservedKeys(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("work")
	p.TakeControl()
	usual := waitFitted(p, tmux, pane)
	looks := func() string {
		return OnPane[string](p, pane, `({ options: o }) => [o.fontSize, o.theme.background, getComputedStyle(document.body).backgroundColor].join(" ")`)
	}

	p.Click("Settings")
	p.Click("Larger font")
	p.Click("Larger font")
	p.ClickOn("radio", "Light")
	waitEqual(p, "the looks", "16 #fefdfb rgb(250, 249, 246)", looks)
	p.ClickOn("radio", "Dark")
	p.Click("Done")
	if waitFitted(p, tmux, pane) == usual {
		t.Fatalf("a larger font left the window at %s", usual)
	}

	reload := func() {
		p.Navigate(server.URL)
		p.EnterKey(server.API.Key)
		p.OpenSession("work")
	}
	reload()
	waitEqual(p, "the looks after a reload", "16 #111317 rgb(20, 22, 27)", looks)
	Eval[chromedp.Void](p, `() => { localStorage["owlmux.fontSize"] = "4000"; localStorage["owlmux.reattach"] = "{"; }`)
	reload()
	waitEqual(p, "the looks after damage", "14 #111317 rgb(20, 22, 27)", looks)

	// Where the browser keeps Ctrl+W, it must ask before it closes the page.
	asks := func() bool {
		return Eval[bool](p, `() => !dispatchEvent(new Event("beforeunload", { cancelable: true }))`)
	}
	Call(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Control", Modifiers: int64(kb.ModifierCtrl)})
	rig.WantEqual(t, "asking while Ctrl is down", asks(), true)
	Call(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: "Control"})
	rig.WantEqual(t, "asking otherwise", asks(), false)

	runCommand(p, "full screen")
	waitEqual(p, "full screen", true, func() bool { return Eval[bool](p, `() => !!document.fullscreenElement`) })
	p.Press('w', kb.ModifierCtrl)
	p.Press('k', kb.ModifierCtrl)
	rig.WaitReceived(t, received, "\x17\x0b")
}
