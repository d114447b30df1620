package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAPageLetsGoOfWhatHasGone(t *testing.T) {
	t.Parallel()
	tmux, other, third := rig.NewTmux(t), rig.NewTmux(t), rig.NewTmux(t)
	third.NewShell("newer")
	pane := tmux.NewSession("work", "exec cat")
	other.NewSession("fleeting", "echo its last words; exec cat")
	server := rig.NewServer(t)
	server.NewMachine("attic", tmux)
	page := SignIn(t, server, Desktop)

	t.Run("links", func(t *testing.T) {
		p := page.In(t)
		p.OpenSession("work")
		defer p.Click("Close work")
		printTo(t, tmux, pane, "\x1b]8;;https://example.com/outlived\x1b\\a link\x1b]8;;\x1b\\")
		p.WaitScreen(tmux, pane, "a link")
		// Each snapshot starts with this reset too.
		printTo(t, tmux, pane, "\x1bcafresh")
		p.WaitScreen(tmux, pane, "afresh")
		rig.WantEqual(t, "whether a link outlives a reset, and with it its screen", inHeap(p, "example.com/outlived"), false)

		// Through tmux, this could count as a flood and end in a snapshot.
		kept := Eval[int](p, `() => new Promise((resolve) => {
			const { terminal } = document.querySelector("[data-pane]");
			const link = "\r\x1b]8;;https://example.com\x1b\\status\x1b]8;;\x1b\\";
			terminal.write(link.repeat(3000), () => queueMicrotask(() => resolve(terminal.markers.length)));
		})`)
		rig.WantEqual(t, "the links kept of one that is redrawn in place", kept, 2000)
	})

	t.Run("terminals", func(t *testing.T) {
		p := page.In(t)
		note := func(pane string) {
			waitEqual(p, "whether the pane is shown", true, func() bool {
				return OnPane[bool](p, pane, `(terminal) => !!(window.terminals ??= []).push(new WeakRef(terminal))`)
			})
		}
		waitLeft := func(want int) {
			t.Helper()
			waitEqual(p, "the terminals that are left", want, func() int {
				Call(p, heapprofiler.CollectGarbage, cdp.Empty{})
				return Eval[int](p, `() => terminals.filter((terminal) => terminal.deref()).length`)
			})
		}
		p.OpenSession("work")
		// By keys alone, since DevTools holds on to each button that it has aimed at, and so to its tab.
		p.WaitScreen(tmux, pane, "")
		p.Type("x")
		p.WaitFor("button", "You have control")
		note(pane)
		p.Press('b', kb.ModifierCtrl)
		p.Type("[")
		p.WaitText("copy mode")
		note(pane)
		p.Type("q")
		second := tmux.Run("split-window", "-P", "-F", "#{pane_id}", "-t", pane, "exec cat")
		note(second)
		tmux.Run("kill-pane", "-t", second)
		waitLeft(1)
		p.Press('b', kb.ModifierCtrl)
		p.Type("d")
		waitLeft(0)
	})

	t.Run("Machines", func(t *testing.T) {
		p := page.In(t)
		server := server.In(t)
		p.Click("Overview")
		server.NewMachine("brief", other)
		p.WaitText("its last words")
		server.NewMachine("later", third)
		p.WaitFor("button", "newer")
		server.CLI("", "machines", "remove", "brief").Succeeds()
		waitCards(p, "work newer")
		waitEqual(p, "whether a removed Machine's screen is kept", false, func() bool { return inHeap(p, "its last words") })
	})
}

func TestAnOpenPageHearsOfAnUpgrade(t *testing.T) {
	t.Parallel()
	front := newBalancer(t, rig.NewServer(t))
	serves := func(status int, body string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		})
	}
	p := Open(t, front.URL, Desktop)
	waitEqual(p, "the requests for the page", 2, func() int { return len(front.seen("GET /")) })
	comeBackTo := func(answer http.Handler) {
		t.Helper()
		setHidden(p, true)
		front.detour("GET /", answer)
		Eval[chromedp.Void](p, `() => performance.clearResourceTimings()`)
		setHidden(p, false)
		waitEqual(p, "the answers", 1, func() int {
			return Eval[int](p, `() => performance.getEntriesByName(location.href, "resource").length`)
		})
		p.nextFrame()
	}

	for _, answer := range []http.Handler{forwardTo(front.node), serves(http.StatusBadGateway, "down"), serves(http.StatusOK, "a proxy's own sign-in")} {
		comeBackTo(answer)
		rig.WantEqual(t, "whether a reload is offered", p.Has("button", "Reload"), false)
	}
	comeBackTo(serves(http.StatusOK, `<script type="module" src="assets/main-NEWER234.js"></script>`))
	p.WaitText("OwlMux was upgraded")
	p.Audit("the offer to reload")
	Eval[chromedp.Void](p, `() => { window.stale = true }`)
	p.Click("Reload")
	waitEqual(p, "whether the page is the stale one", false, func() bool {
		stale, err := try(p, chromedp.Evaluate[bool](`!!window.stale || document.readyState !== "complete"`))
		return stale || err != nil
	})
}
