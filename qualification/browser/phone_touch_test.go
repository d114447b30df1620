package browser

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// rowInView is the text of a row that a pane now shows, live or from its history.
func rowInView(p *Page, pane string, y int) string {
	return OnPane[string](p, pane, `({ buffer: { active } }, _, y) => active.getLine(active.viewportY + y).translateToString().trimEnd()`, y)
}

// topNumber is the number that begins the first row in view, or else -1.
func topNumber(p *Page, pane string) int {
	word, _, _ := strings.Cut(rowInView(p, pane, 0), " ")
	if number, err := strconv.Atoi(word); err == nil {
		return number
	}
	return -1
}

func selectedText(p *Page, pane string) string {
	return OnPane[string](p, pane, `(terminal) => terminal.getSelection()`)
}

func handle(p *Page, end string) Point {
	return Point{X: edge(p, ".handle."+end, "left") + 22, Y: edge(p, ".handle."+end, "top") + 22}
}

func TestTouchOnAPhone(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Phone)

	t.Run("scrolling", func(t *testing.T) {
		pane := tmux.NewSession("long", "seq 1500; exec cat")
		tmux.WaitFor(pane, "1500")
		p := onPhone(t, page, tmux, "long", pane)
		top := func() int { return topNumber(p, pane) }
		live := top()
		from, to := p.CellAt(pane, 20, 2), p.CellAt(pane, 20, 12).Plus(0, 2)
		p.Drag(from, to)
		waitEqual(p, "the first row after a drag of ten", live-10, top)
		p.Flick(from, to)
		p.Wait(func() error {
			if got := top(); got < 0 || got > live-60 {
				return fmt.Errorf("a flick of ten rows went only from %d to %d", live-10, got)
			}
			return nil
		})
		rig.WantEqual(t, "whether scrolling brought up the keyboard", asksForKeyboard(p), false)
		p.Click("Enter")
		waitFillsPhone(p, tmux, pane)
		first, _, _ := strings.Cut(tmux.Screen(pane), "\n")
		waitEqual(p, "the first row after typing", first, func() string { return rowInView(p, pane, 0) })
	})

	t.Run("a program that takes the mouse", func(t *testing.T) {
		pane, received := tmux.NewRecorder("mouse", `\033[?1049h\033[?1000h\033[?1006h`)
		tmux.In(t).AttachNative("mouse", 80, 24)
		p, reads := onPhone(t, page, tmux, "mouse", pane), reader(t, received)
		p.ClickCell(pane, 30, 10)
		p.TakeControl()
		p.ClickCell(pane, 4, 2)
		reads("\x1b[<0;5;3M\x1b[<0;5;3m")
		p.LongPress(p.CellAt(pane, 3, 0))
		rig.WantEqual(t, "the selection", selectedText(p, pane), "recording")
		p.ClickCell(pane, 60, 20) // only ends the selection
		p.Drag(p.CellAt(pane, 9, 5), p.CellAt(pane, 9, 6).Plus(0, 2))
		reads("\x1b[<64;10;7M")
	})

	t.Run("selecting", func(t *testing.T) {
		long := "see (/var/log/日本語.txt) for " + strings.Repeat("more ", 20) + "detail"
		pane := at80x24(tmux, tmux.NewSession("text", "exec cat"))
		p := onPhone(t, page, tmux, "text", pane)
		printTo(t, tmux, pane, strings.Repeat("\n", 8)+long+"\nalpha beta gamma delta\nhttp://127.0.0.1/page")
		p.WaitScreen(tmux, pane, "page")
		selected := func() string { return selectedText(p, pane) }

		p.LongPress(p.CellAt(pane, 15, 8))
		rig.WantEqual(t, "the word", selected(), "/var/log/日本語.txt")
		p.Click("Whole line")
		p.Click("Copy")
		waitEqual(p, "the clipboard", long, p.Clipboard)
		rig.WantEqual(t, "whether the buttons stay", p.Has("toolbar", "Selection"), false)

		hand := p.Touch(p.CellAt(pane, 7, 10))
		waitEqual(p, "the word", "beta", selected)
		hand.Rest().Move(100*time.Millisecond, p.CellAt(pane, 13, 10)).Lift()
		rig.WantEqual(t, "the words that the finger went on to", selected(), "beta gamma")
		cell := p.CellAt(pane, 1, 0).X - p.CellAt(pane, 0, 0).X
		p.Drag(handle(p, "end"), handle(p, "end").Plus(4*cell, 0))
		p.Drag(handle(p, "start"), handle(p, "start").Plus(2*cell, 0))
		rig.WantEqual(t, "the selection between the handles", selected(), "ta gamma del")
		p.Audit("a selection by touch")

		Eval[chromedp.Void](p, `() => { window.opened = ""; window.open = (url) => { opened += url } }`)
		p.ClickCell(pane, 70, 20)
		p.ClickCell(pane, 10, 11)
		waitEqual(p, "the link opened", "http://127.0.0.1/page", func() string { return Eval[string](p, `() => opened`) })
	})
}
