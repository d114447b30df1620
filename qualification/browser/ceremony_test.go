package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// stopClock lets two seconds pass for the page, and then no more, so that every key follows the last without a pause.
func stopClock(p *Page) {
	Eval[chromedp.Void](p, `() => { const now = performance.now() + 2000; performance.now = () => now; }`)
}

func TestTypingTakesFreeControlAndItFollowsTheTab(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	other, otherReceived := tmux.NewRecorder("other", "")
	// The recorder is neither tmux's active pane nor in its current window.
	tmux.Run("rename-window", "-t", pane, "far", ";", "split-window", "-t", pane, ";", "new-window", "-t", "work:")
	server, machine := rig.NewLocalServer(t, tmux)
	p, link := signInByLink(t, server)
	p.OpenSession("work")
	p.Click("0 far")
	p.WaitScreen(tmux, pane, "recording")
	p.ClickCell(pane, 1, 1)
	p.WaitFor("button", "Take control")

	link.Hold()
	p.Type("before ")
	link.Release()
	p.Type("and during ")
	p.WaitFor("button", "You have control")
	p.Type("and after")
	rig.WaitReceived(t, received, "before and during and after")
	rig.WantEqual(t, "tmux's active pane", tmux.Format("work:", "#{pane_id}"), pane)

	p.OpenSession("other")
	p.WaitFor("button", "You have control")
	p.WaitScreen(tmux, other, "recording")
	p.Type("there")
	rig.WaitReceived(t, otherReceived, "there")
	p.Click("Observer work " + machine)
	p.Type(", back")
	rig.WaitReceived(t, received, "before and during and after, back")

	// A script takes over and leaves, unknown to the page. What follows a lost key must not run without it.
	stopClock(p)
	link.Hold()
	server.CLI(".", "pane", "send", machine, pane, "--take-over").Succeeds()
	p.Type("#")
	link.Release()
	p.WaitText("You do not have control")
	p.WaitFor("button", "Take control")
	p.Type("rm")
	p.WaitText("the keys just before it did not arrive")
	stopClock(p)
	p.Type("!")
	rig.WaitReceived(t, received, "before and during and after, back.!")

	// Someone else's control stays theirs.
	server.Attach(machine, "work").TakeOver(0, 0)
	p.WaitFor("button", "Take over")
	p.Click("Observer other " + machine)
	p.Type("x")
	p.WaitText("you are observing")
	p.WaitFor("button", "Take over")
}

func TestReattachingAutomatically(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	server, _ := rig.NewLocalServer(t, tmux)
	p, link := signInByLink(t, server)
	p.OpenSession("work")
	p.WaitScreen(tmux, pane, "recording")
	p.Type("one ")
	rig.WaitReceived(t, received, "one ")
	away := func() { link.Redirect("127.0.0.1:0") }
	back := func() { link.Steer(server.API.URL.Host) }

	link.Cut()
	p.ClickOn("checkbox", "Reattach automatically")
	p.WaitFor("button", "Take control")

	stopClock(p)
	away()
	p.WaitText("Trying…")
	p.Type("echo ")
	p.WaitText("this tab is not attached")
	back()
	p.WaitFor("button", "Take control")
	p.Type("rm")
	p.WaitText("the keys just before it did not arrive")
	stopClock(p)
	p.Type("two")
	rig.WaitReceived(t, received, "one two")

	// Being detached in tmux is no lost link.
	tmux.Run("detach-client", "-s", "work")
	p.WaitText("tmux detached OwlMux")
	p.Click("Reattach")
	p.WaitFor("button", "Take control")

	// A new tmux gives its first session the same id and pane.
	away()
	p.WaitText("Trying…")
	tmux.Run("kill-server")
	rig.Eventually(t, "a new tmux runs", func() bool {
		_, err := tmux.Try("new-session", "-d", "-s", "work", "echo impostor; exec cat")
		return err == nil
	})
	rig.WantEqual(t, "the new pane", tmux.Format("work:", "#{pane_id}"), pane)
	back()
	p.WaitText("tmux has restarted")
	rig.WantEqual(t, "the last screen", p.Screen(pane), "recording")
}
