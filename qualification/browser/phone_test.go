package browser

import (
	"testing"

	"github.com/chromedp/cdproto/input"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestOnAPhone(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	top := tmux.NewShell("work")
	bottom := tmux.Run("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", top)
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Phone)
	// Chromium has no on-screen keyboard here. A phone shows one for a focused field that asks for text.
	keyboard := func() string {
		return Eval[string](p, `() => document.activeElement.ariaLabel + ": " + document.activeElement.inputMode`)
	}

	p.OpenSession("work")
	p.WaitScreen(tmux, bottom, "$")
	p.ClickCell(bottom, 3, 3)
	waitEqual(p, "the observer's keyboard", "Pane "+bottom+": none", keyboard)

	// The window is wider than the screen, and a swipe reaches the rest.
	at := p.CellAt(top, 50, 3)
	Call(p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}}})
	for x := at.X; x > 20; x -= 40 {
		Call(p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x, Y: at.Y}}})
	}
	Call(p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchCancel", TouchPoints: []*input.TouchPoint{}})
	waitEqual(p, "whether the last column is in view", true, func() bool { return p.CellAt(top, 79, 0).X < float64(Phone.Width) })

	p.TakeControl()
	tall := waitFitted(p, tmux, top)
	p.ClickCell(bottom, 3, 3)
	waitEqual(p, "the writer's keyboard", "Pane "+bottom+": text", keyboard)

	// The keyboard takes its room from the viewport.
	p.Resize(Device{Width: Phone.Width, Height: Phone.Height - 340, Touch: true})
	if waitFitted(p, tmux, top) == tall {
		t.Fatalf("the window stayed %s under the keyboard", tall)
	}
	p.Insert("echo $((6*7))")
	p.Type("\n")
	p.WaitScreen(tmux, bottom, "\n42")
	if width := Eval[int64](p, `() => document.documentElement.scrollWidth`); width != Phone.Width {
		t.Fatalf("the page is %d pixels wide", width)
	}
}
