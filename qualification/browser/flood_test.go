package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAFloodInThePage(t *testing.T) {
	if !rig.Qualifying() {
		return
	}
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("work")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("work")
	history := func() []string { return strings.Split(tmux.Run("capture-pane", "-p", "-S", "-", "-t", pane), "\n") }
	number := func(row string) (n int) {
		_, _ = fmt.Sscanf(row, "line %d", &n)
		return n
	}
	wantTmuxsHistory := func() {
		t.Helper()
		rows := history()
		wheelRows(p, pane, -5000, 0)
		waitTopRow(p, pane, rows[0])
		wheelRows(p, pane, 1000, 0)
		shown := rowsShown(p, pane)
		waitEqual(p, "the rows further down", strings.Join(rows[1000:][:len(shown)], "\n"), func() string { return strings.Join(rowsShown(p, pane), "\n") })
		p.Click("Back to live")
	}

	tmux.Run("send-keys", "-t", pane, "seq -f 'line %.0f' 1000000000", "Enter")
	waitEqual(p, "whether the pane shows a glimpse", true, func() bool {
		return OnPane[bool](p, pane, `({ buffer: { active } }) => active.baseY === 0 && active.getLine(0).translateToString().startsWith("line")`)
	})
	// A resize observer runs after a frame's scripts, so it sees what is painted.
	rig.WantEqual(t, "the blank frames among the glimpses", Eval[int](p, `async () => {
		const rows = document.querySelector("[data-pane] .xterm-rows"), seen = new Set();
		let blank = 0;
		while (seen.size < 5) {
			const text = await new Promise((painted) => new ResizeObserver((_, self) => painted(self.disconnect() ?? rows.textContent)).observe(rows));
			blank += !text.includes("line");
			seen.add(text);
			await scheduler.yield();
		}
		return blank;
	}`), 0)

	letGo := delayHistory(p)
	wheelRows(p, pane, -5, 0)
	waitLive(p, false)
	seen := number(rowsShown(p, pane)[0])
	rig.Eventually(t, "tmux has dropped what the page shows", func() bool { return number(history()[0]) > seen+100 })
	tmux.Run("send-keys", "-t", pane, "C-c")
	tmux.WaitFor(pane, "$")
	letGo()
	wantTmuxsHistory()

	p.WaitScreen(tmux, pane, "$")
	wantTmuxsHistory()
}
