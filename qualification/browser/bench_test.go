package browser

import (
	"fmt"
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
