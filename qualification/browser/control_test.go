package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestOnlyTheWriterTypesAndResizes(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	server, _ := rig.NewLocalServer(t, tmux)
	first, second := SignIn(t, server, Desktop), SignIn(t, server, Device{Width: 1000, Height: 700})
	first.OpenSession("work")
	second.OpenSession("work")
	second.WaitFor("button", "Take control")

	var typed string
	check := func(writer, observer *Page, keys string, observerMovesTo Device) (size string) {
		t.Helper()
		writer.WaitFor("button", "You have control")
		observer.WaitFor("button", "Take over")
		size = waitFitted(writer, tmux, pane)

		observer.Resize(observerMovesTo)
		observer.ClickCell(pane, 1, 1)
		observer.Type("no")
		observer.Paste("nor this")
		observer.WaitText("you are observing")
		// Timers fire in order, so a resize that the page was holding back has gone out after this one.
		Eval[chromedp.Void](observer, `() => new Promise((done) => setTimeout(done, 300))`)

		writer.Type(keys)
		typed += keys
		waitEqual(writer, "what the program read", typed, received)
		if now := tmux.WindowSize(pane); now != size {
			t.Fatalf("the observer resized the window from %s to %s", size, now)
		}
		return size
	}

	first.Click("Take control")
	firstSize := check(first, second, "one", Device{Width: 900, Height: 600})
	second.Click("Take over")
	if check(second, first, "two", Device{Width: 1200, Height: 800}) == firstSize {
		t.Fatalf("the window kept the old writer's size, %s", firstSize)
	}

	second.Click("Release")
	first.WaitFor("button", "Take control")
	second.WaitFor("button", "Take control")
}
