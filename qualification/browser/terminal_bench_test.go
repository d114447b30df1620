package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func BenchmarkPaste(b *testing.B) {
	tmux := rig.NewTmux(b)
	pane, received := tmux.NewRecorder("work", "")
	server, _ := rig.NewLocalServer(b, tmux)
	p := SignIn(b, server, Desktop)
	p.OpenSession("work")
	p.TakeControl()
	waitFitted(p, tmux, pane)
	text := awkward(1_000_000)
	p.Paste(text)
	pasted := len(text)
	arrives := func() { rig.Eventually(b, "it has arrived", func() bool { return len(received()) == pasted }) }
	arrives()
	rig.Measure(b, "1 MB, from the key until the program has it", nil, func() {
		pasted += len(text)
		p.Press('V', kb.ModifierCtrl)
		arrives()
	})
}

func BenchmarkHistoryInThePage(b *testing.B) {
	tmux := rig.NewTmux(b)
	tmux.NewShell("other")
	tmux.Run("set", "-g", "history-limit", "600000")
	server, _ := rig.NewLocalServer(b, tmux)
	p := SignIn(b, server, Desktop)
	heap := func() float64 {
		Call(p, heapprofiler.CollectGarbage, struct{}{})
		return Call(p, runtime.GetHeapUsage, struct{}{}).UsedSize
	}

	for _, rows := range []int{0, 50_000, 500_000} {
		name := fmt.Sprint(rows)
		pane := tmux.NewSession(name, "seq -f 'line %.0f of a long build log' "+name+"; echo done; cat")
		tmux.WaitFor(pane, "done")
		rig.Sample(b, "click to first screen with "+name+" rows", func() time.Duration {
			p.Click("Machines")
			p.WaitFor("button", name)
			rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })
			defer p.Click("Close " + name)
			return timeInPage(p, pane, `document.querySelector('[data-session="`+name+`"]').click()`, "done")
		})
		if rows == 0 {
			continue
		}

		p.OpenSession(name)
		p.WaitScreen(tmux, pane, "done")
		rig.Sample(b, "first turn of the wheel with "+name+" rows", func() time.Duration {
			defer p.Click("Back to live")
			return time.Duration(1e6 * OnPane[float64](p, pane, `({ element }) => {
				const start = performance.now();
				element.dispatchEvent(new WheelEvent("wheel", { deltaY: -120, bubbles: true }));
				return performance.now() - start;
			}`))
		})
		before := heap()
		rig.Measure(b, "search of "+name+" rows, reading them all", func() { p.Type(kb.Escape + kb.Escape) }, func() {
			p.Press('F', kb.ModifierCtrl)
			p.Insert("line 1 of")
			p.WaitText("1 of 1\n")
		})
		rig.Measure(b, "another search of "+name+" rows", func() { p.Press('a', kb.ModifierCtrl) }, func() { p.Insert("line 2 of") })
		fmt.Printf("%s rows take %.0f MB in the page\n", name, (heap()-before)/1e6)
		p.Click("Close " + name)
	}
}
