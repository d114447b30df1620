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
	pasted := 0
	arrives := func() { rig.Eventually(b, "it has arrived", func() bool { return len(received()) == pasted }) }
	for _, kilobytes := range []int{1, 100, 1000} {
		text := awkward(1000 * kilobytes)
		p.Paste(text)
		pasted += len(text)
		arrives()
		rig.Measure(b, fmt.Sprintf("%d kB, from the key until the program has it", kilobytes), nil, func() {
			pasted += len(text)
			p.Press('V', kb.ModifierCtrl)
			arrives()
		})
	}
}

func BenchmarkWindowSwitch(b *testing.B) {
	tmux := rig.NewTmux(b)
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(b, tmux)
	p := SignIn(b, server, Desktop)
	for _, size := range []struct{ windows, panes int }{{2, 1}, {10, 4}, {100, 4}, {10, 40}} {
		name := fmt.Sprintf("%d windows of %d panes", size.windows, size.panes)
		tmux.NewShell(name)
		// Only the two that are switched between have that many.
		var windows [2]string
		for i := range windows {
			program := fmt.Sprintf("seq 3000; printf end%d; exec cat", i)
			windows[i] = tmux.Run("new-window", "-d", "-P", "-F", "#{window_id}", "-t", name+":", program)
			tmux.Run("resize-window", "-t", windows[i], "-x", "160", "-y", "45")
			for range size.panes - 1 {
				tmux.Run("split-window", "-t", windows[i], program, ";", "select-layout", "-t", windows[i], "tiled")
			}
		}
		for range size.windows - 2 {
			tmux.Run("new-window", "-d", "-t", name+":", "exec cat")
		}
		tmux.Run("kill-window", "-t", name+":0")
		p.OpenSession(name)
		p.TakeControl()
		turn := 0
		rig.Sample(b, name, func() time.Duration {
			p.nextFrame()
			turn = 1 - turn
			return timeToDraw(p, fmt.Sprintf(`document.querySelector('[data-window="%s"]').click();
				const drawn = () => [...document.querySelectorAll(".xterm-rows")].filter((rows) => rows.textContent.includes("end%d")).length;
				while (drawn() < %d) await new Promise((frame) => requestAnimationFrame(() => scheduler.yield().then(frame)))`, windows[turn], turn, size.panes), "")
		})
		p.Click("Close " + name)
	}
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
