package browser

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

const keyboardHeight = 340

var (
	sideways = Device{Width: Phone.Height, Height: Phone.Width, Touch: true}
	tablet   = Device{Width: 1180, Height: 820, Touch: true}
	midPane  = Point{X: 200, Y: 300}
)

// onPhone shows a session on a page that subtests share, and leaves that as it was.
func onPhone(t *testing.T, page *Page, tmux *rig.Tmux, session, pane string) *Page {
	t.Helper()
	p := page.In(t)
	t.Cleanup(func() {
		p.Resize(page.device)
		p.Click("Close " + session)
	})
	p.OpenSession(session)
	p.WaitScreen(tmux, pane, "")
	return p
}

// at80x24 undoes the size that tmux gives a new window while the last subtest's client lingers.
func at80x24(tmux *rig.Tmux, pane string) string {
	tmux.Run("resize-window", "-t", pane, "-x", "80", "-y", "24", ";", "set", "-wu", "-t", pane, "window-size")
	return pane
}

// showKeyboard takes an Android keyboard's room from the page. Chromium has none of its own here.
func showKeyboard(p *Page) (hide func()) {
	p.t.Helper()
	waitEqual(p, "whether the focused field asks for a keyboard", true, func() bool { return asksForKeyboard(p) })
	device := p.device
	p.Resize(Device{Width: device.Width, Height: max(device.Height-keyboardHeight, device.Height/2), Touch: true})
	return func() { p.Resize(device) }
}

func asksForKeyboard(p *Page) bool {
	return Eval[bool](p, `() => document.activeElement.matches("textarea:not([inputmode=none])")`)
}

func shownPanes(p *Page) string {
	return Eval[string](p, `() => [...document.querySelectorAll("[data-pane]")].map((pane) => pane.dataset.pane).join()`)
}

func fontSize(p *Page, pane string) float64 {
	return OnPane[float64](p, pane, `({ options }) => options.fontSize`)
}

func edge(p *Page, selector, side string) float64 {
	return Eval[float64](p, `(selector, side) => document.querySelector(selector).getBoundingClientRect()[side]`, selector, side)
}

// waitCellInView waits until a cell is on the screen, and under no bar.
func waitCellInView(p *Page, pane string, x, y int) {
	p.t.Helper()
	p.Wait(func() error {
		at := p.CellAt(pane, x, y)
		if !Eval[bool](p, `({ x, y }) => !!document.elementFromPoint(x, y)?.closest(".xterm")`, at) {
			return fmt.Errorf("cell %d,%d is out of view, at %v", x, y, at)
		}
		return nil
	})
}

// waitFillsPhone waits until a pane has the stage's size to within a cell, here and in tmux.
func waitFillsPhone(p *Page, tmux *rig.Tmux, pane string) {
	p.t.Helper()
	p.Wait(func() error {
		got := OnPane[string](p, pane, `({ cols, rows }, element) => {
			const screen = element.querySelector(".xterm-screen").getBoundingClientRect();
			const cells = (room, length, count) => Math.floor(count * (room + 0.5) / length);
			const room = cells(element.clientWidth, screen.width, cols) + "x" + cells(element.clientHeight, screen.height, rows);
			return cols + "x" + rows + " in " + room;
		}`)
		if size := tmux.Format(pane, "#{pane_width}x#{pane_height}"); got != size+" in "+size {
			return fmt.Errorf("the pane is %s in tmux, and shown as %s", size, got)
		}
		return nil
	})
}

func switchTo(p *Page, name string) {
	p.t.Helper()
	p.ClickAt(Point{X: edge(p, ".switcher", "left") + 20, Y: edge(p, ".switcher", "top") + 20})
	p.Click(name)
}

func TestOnAPhone(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Phone)
	split := func(pane, way string) string {
		made := tmux.Run("split-window", way, "-d", "-P", "-F", "#{pane_id}", "-t", pane)
		tmux.WaitFor(made, "$")
		return made
	}

	t.Run("one pane at a time", func(t *testing.T) {
		left := at80x24(tmux, tmux.NewShell("panes"))
		right := split(left, "-h")
		lower := split(right, "-v")
		logs := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-n", "logs", "-t", "panes:")
		tmux.Run("rename-window", "-t", left, "edit")
		active := func() string { return tmux.Format("panes:", "#{pane_id}") }
		p := onPhone(t, page, tmux, "panes", left)
		shown := func() string { return shownPanes(p) }
		rig.WantEqual(t, "the panes shown", shown(), left)
		rig.WantEqual(t, "whether the keyboard came unasked", asksForKeyboard(p), false)

		switchTo(p, "1 logs")
		waitEqual(p, "the panes shown", logs, shown)
		switchTo(p, "0 edit active")
		waitEqual(p, "the panes shown", left, shown)
		switchTo(p, "Pane "+lower+" bash")
		waitEqual(p, "the panes shown", lower, shown)
		rig.WantEqual(t, "tmux after an observer's look", active()+" "+tmux.WindowSize(left), left+" 80x24")

		p.ClickAt(midPane)
		p.Type("echo $((6*7))\n")
		p.WaitScreen(tmux, lower, "\n42")
		waitEqual(p, "tmux's active pane", lower, active)
		waitFillsPhone(p, tmux, lower)
		switchTo(p, "Pane "+left+" bash")
		waitEqual(p, "tmux's active pane", left, active)
		waitFillsPhone(p, tmux, left)

		tmux.Run("select-pane", "-t", right)
		waitEqual(p, "the panes shown", right, shown)
		split(left, "-v")
		for _, layout := range []string{"tiled", "even-horizontal", "main-horizontal"} {
			tmux.Run("select-layout", "-t", left, layout)
			waitFillsPhone(p, tmux, right)
		}
		p.Resize(sideways)
		waitFillsPhone(p, tmux, right)
		p.Click("Session menu")
		p.Click("Zoom pane")
		waitEqual(p, "whether the window is zoomed", "1", func() string { return tmux.Format(right, "#{window_zoomed_flag}") })
		waitFillsPhone(p, tmux, right)
	})

	t.Run("a narrow neighbour is not crushed", func(t *testing.T) {
		wide := at80x24(tmux, tmux.NewShell("uneven"))
		narrow := split(wide, "-hl24")
		p := onPhone(t, page, tmux, "uneven", wide)
		p.TakeControl()
		rig.WantEqual(t, "the neighbour's width", tmux.Format(narrow, "#{pane_width}"), "20")
	})

	t.Run("the prompt stays above the keyboard", func(t *testing.T) {
		pane := tmux.NewShell("typing")
		p := onPhone(t, page, tmux, "typing", pane)
		insets := &emulation.SafeAreaInsets{Top: new(int64(47)), Bottom: new(int64(34))}
		Call(p, emulation.SetSafeAreaInsetsOverride, emulation.SetSafeAreaInsetsOverrideParams{Insets: insets})
		defer Call(p, emulation.SetSafeAreaInsetsOverride, emulation.SetSafeAreaInsetsOverrideParams{Insets: &emulation.SafeAreaInsets{}})
		p.TakeControl()
		waitFillsPhone(p, tmux, pane)
		rig.WantEqual(t, "the top bar's top", edge(p, ".top-bar", "top"), 47)
		rig.WantEqual(t, "the last key's bottom", edge(p, ".key-right", "bottom"), float64(Phone.Height-34))
		size := tmux.WindowSize(pane)
		lastRow := OnPane[int](p, pane, `({ rows }) => rows - 1`)
		room := edge(p, ".viewport-gauge", "height")
		typeUnderKeyboard := func(line, output string) {
			t.Helper()
			rig.WantEqual(t, "the height that tmux is offered", edge(p, ".viewport-gauge", "height"), room)
			p.Type(line)
			p.WaitScreen(tmux, pane, output)
			rig.WantEqual(t, "the size under the keyboard", tmux.WindowSize(pane), size)
			waitCellInView(p, pane, 2, lastRow)
		}

		p.ClickAt(midPane)
		hide := showKeyboard(p)
		waitCellInView(p, pane, 2, 0)
		typeUnderKeyboard("seq 100\n", "100\n$")
		hide()
		waitEqual(p, "whether a keyboard that was put away is still asked for", false, func() bool { return asksForKeyboard(p) })
		waitCellInView(p, pane, 0, 0)

		p.Resize(sideways)
		waitFillsPhone(p, tmux, pane)
		p.ClickAt(Point{X: 400, Y: 200})
		showKeyboard(p)
		waitCellInView(p, pane, 2, OnPane[int](p, pane, `({ rows }) => rows - 1`))
		rig.WantEqual(t, "the key bar's bottom, sideways", edge(p, ".key-bar", "bottom"), float64(p.device.Height))
		p.Click("Keyboard")
		p.Resize(Phone)
		waitFillsPhone(p, tmux, pane)

		// Safari shrinks only the visual viewport, and slides it down the page. Chromium cannot be made to.
		p.Click("Keyboard")
		rig.WantEqual(t, "whether the key asks for the keyboard", asksForKeyboard(p), true)
		const setViewport = `(height, offsetTop) => {
			for (const [name, value] of Object.entries({ height, offsetTop }))
				value ? Object.defineProperty(visualViewport, name, { value, configurable: true }) : delete visualViewport[name];
			visualViewport.dispatchEvent(new Event("resize"));
		}`
		Eval[chromedp.Void](p, setViewport, Phone.Height-keyboardHeight, 100)
		defer Eval[chromedp.Void](p, setViewport)
		typeUnderKeyboard("seq 7\n", "\n7\n$")
		rig.WantEqual(t, "the key bar's bottom", edge(p, ".key-bar", "bottom"), float64(Phone.Height-keyboardHeight+100))
	})

	t.Run("a desktop's wide window", func(t *testing.T) {
		pane := tmux.NewShell("wide")
		tmux.In(t).AttachNative("wide", 200, 50)
		p := onPhone(t, page, tmux, "wide", pane)
		p.Drag(Point{X: 350, Y: 300}, Point{X: 50, Y: 300})
		if at := p.CellAt(pane, 0, 0); at.X > -280 {
			t.Fatalf("a drag of 300 pixels left the first cell at %v", at)
		}

		before, under := fontSize(p, pane), p.CellAt(pane, 70, 20)
		p.Pinch(under, 80, 160)
		waitEqual(p, "the font size", 2*before, func() float64 { return fontSize(p, pane) })
		if at := p.CellAt(pane, 70, 20); math.Hypot(at.X-under.X, at.Y-under.Y) > 3 {
			t.Fatalf("the cell between the fingers went from %v to %v", under, at)
		}
		rig.WantEqual(t, "the browser's zoom", Eval[float64](p, `() => visualViewport.scale`), 1)

		p.ClickAt(midPane)
		p.Commit(strings.Repeat("x", 150))
		p.WaitScreen(tmux, pane, strings.Repeat("x", 150))
		waitCellInView(p, pane, 152, 0)
		p.Commit("needle")
		p.Click("Ctrl-C")
		waitCellInView(p, pane, 0, 1)
		p.Click("Session menu")
		p.Click("Search the history…")
		p.Commit("needle")
		waitCellInView(p, pane, 154, 0)
		p.Click("Back to live")
		p.Pinch(midPane, 300, 20)
		waitCellInView(p, pane, 199, 0)
		waitCellInView(p, pane, 0, 0)
		rig.WantEqual(t, "the native client's window", tmux.WindowSize(pane), "200x50")

		p.Click("Fit to this screen")
		waitFillsPhone(p, tmux, pane)
	})

	t.Run("80 columns fit, until the phone sets the size", func(t *testing.T) {
		pane := at80x24(tmux, tmux.NewShell("fits"))
		p := onPhone(t, page, tmux, "fits", pane)
		waitCellInView(p, pane, 79, 0)
		p.TakeControl()
		for _, pinch := range []struct{ from, to, font float64 }{{100, 200, 28}, {200, 100, 14}} {
			p.Pinch(midPane, pinch.from, pinch.to)
			waitEqual(p, "the font size", pinch.font, func() float64 { return fontSize(p, pane) })
			waitFillsPhone(p, tmux, pane)
		}
	})

	t.Run("nothing is wider than a small phone", func(t *testing.T) {
		p := onPhone(t, page, tmux, "other", tmux.Format("other:", "#{pane_id}"))
		p.Resize(Device{Width: 320, Height: 568, Touch: true})
		p.TakeControl()
		p.Click("Compose")
		p.Audit("composing")
		for _, button := range []string{"Windows and panes: 0 bash", "Close", "Overview", "Nodes", "Machines"} {
			p.Click(button)
			rig.WantEqual(t, "the page's width after "+button, Eval[int](p, `() => document.getElementById("app").scrollWidth`), 320)
			if p.Has("dialog", "Windows and panes") {
				p.Audit("the switcher")
			}
		}
	})

	t.Run("a tablet keeps its panes, and has the keys", func(t *testing.T) {
		left := tmux.NewShell("tablet")
		right := split(left, "-h")
		p := onPhone(t, page, tmux, "tablet", left)
		p.Resize(tablet)
		p.TakeControl()
		size := waitFitted(p, tmux, left)
		p.ClickCell(right, 3, 3)
		showKeyboard(p)
		p.Commit("seq 200")
		p.Click("Enter")
		p.WaitScreen(tmux, right, "200\n$")
		rig.WantEqual(t, "the panes shown", shownPanes(p), left+","+right)
		rig.WantEqual(t, "the size under the keyboard", tmux.WindowSize(left), size)
		waitCellInView(p, right, 2, OnPane[int](p, right, `({ rows }) => rows - 1`))
	})
}
