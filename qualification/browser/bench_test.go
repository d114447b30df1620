package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// timeInPage runs act in the page, and times it there until a pane's cursor row, or the one above, holds text.
func timeInPage(p *Page, pane, act, text string) time.Duration {
	return time.Duration(float64(time.Millisecond) * Eval[float64](p, `async (pane, text) => {
		const terminal = () => document.querySelector('[data-pane="' + pane + '"]')?.terminal;
		const shows = (buffer) => [0, 1].some((up) => buffer.getLine(buffer.baseY + buffer.cursorY - up)?.translateToString().includes(text));
		const start = performance.now();
		`+act+`;
		while (!terminal()) await new Promise((resolve) => setTimeout(resolve));
		while (!shows(terminal().buffer.active)) {
			await new Promise((resolve) => { const listener = terminal().onWriteParsed(() => resolve(listener.dispose())); });
		}
		return performance.now() - start;
	}`, pane, text))
}

func BenchmarkPageLoad(b *testing.B) {
	tmux := rig.NewTmux(b)
	pane := tmux.NewShell("work")
	server, _ := rig.NewLocalServer(b, tmux)
	p := Open(b, server.URL, Desktop)
	for _, visit := range []string{"first", "second"} {
		p.EnterKey(server.API.Key)
		p.OpenSession("work")
		p.WaitScreen(tmux, pane, "$")
		fmt.Printf("The %s visit loads %.0f KiB before its first terminal.\n", visit, Eval[float64](p,
			`() => performance.getEntries().reduce((bytes, { transferSize = 0 }) => bytes + transferSize, 0) / 1024`))
		p.Navigate(server.URL)
	}
	b.ReportMetric(0, "ns/op")
}

func BenchmarkPage(b *testing.B) {
	tmux := rig.NewTmux(b)
	pane, alone := tmux.NewShell("work"), tmux.NewShell("alone")
	server, machine := rig.NewLocalServer(b, tmux)
	p := SignIn(b, server, Desktop)

	rig.Sample(b, "click to first screen", func() time.Duration {
		p.WaitFor("button", "work")
		rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })
		defer p.Click("Close work")
		return timeInPage(p, pane, `document.querySelector('[data-session="work"]').click()`, "$")
	})

	elsewhere := server.Attach(machine, "work")
	rig.Sample(b, "the same, open elsewhere", func() time.Duration {
		p.WaitFor("button", "work")
		defer p.Click("Close work")
		return timeInPage(p, pane, `document.querySelector('[data-session="work"]').click()`, "$")
	})
	elsewhere.Close()

	p.OpenSession("work")
	p.TakeControl()
	tmux.Run("resize-window", "-t", alone, "-x", tmux.Format(pane, "#{window_width}"), "-y", tmux.Format(pane, "#{window_height}"))
	round := 0
	rig.Sample(b, "echo", func() time.Duration {
		round++
		return timeInPage(p, pane, fmt.Sprintf(`terminal().input("\x15:%d:")`, round), fmt.Sprintf(":%d:", round))
	})

	const line = "2027-01-02 12:00:00 INFO compiled one more package of a rather long build\n"
	for _, megabytes := range []int{3, 30} {
		rig.Check(b, os.WriteFile(filepath.Join(tmux.Dir, "log"), []byte(strings.Repeat(line, megabytes*1e6/len(line))), 0o600))
		rig.Sample(b, fmt.Sprintf("cat of %d MB", megabytes), func() time.Duration {
			round++
			return timeInPage(p, pane, fmt.Sprintf(`terminal().input("\x15cat log; echo end$((%d)).\r")`, round), fmt.Sprintf("end%d.", round))
		})
		rig.Measure(b, fmt.Sprintf("cat of %d MB with no client", megabytes), nil, func() {
			tmux.Run("send-keys", "-t", alone, "cat log; "+tmux.Binary+" wait-for -S end", "Enter", ";", "wait-for", "end")
		})
	}
}
