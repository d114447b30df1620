package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestATabThatNobodySeesIsHidden(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	back := tmux.NewShell("back")
	tmux.NewShell("front")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	sent := recordFrames(p)
	hidden := func() int { return sent("hide") - sent("show") }
	p.OpenSession("back")
	p.OpenSession("front")
	waitEqual(p, "the number of hidden tabs", 1, hidden)

	printTo(t, tmux, back, "unseen\a")
	waitEqual(p, "the title", "(1) front", func() string { return Eval[string](p, `() => document.title.split(" · ")[0]`) })
	// Back leads there, by way of the Machines.
	Eval[chromedp.Void](p, `() => history.go(-2)`)
	p.WaitScreen(tmux, back, "unseen")
	rig.WantEqual(t, "the tabs shown again", sent("show"), 1)

	setHidden(p, true)
	waitEqual(p, "the number of hidden tabs in a hidden page", 2, hidden)
	printTo(t, tmux, back, " and more")
	setHidden(p, false)
	p.WaitScreen(tmux, back, "unseen and more")
	rig.WantEqual(t, "the number of hidden tabs", hidden(), 1)
}
