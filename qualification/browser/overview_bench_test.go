package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

func BenchmarkOverviewPage(b *testing.B) {
	tmux, server := rig.NewTmux(b), rig.NewServer(b)
	pane := tmux.NewShell("work")
	for i := range 3 {
		tmux.NewSession(fmt.Sprint("log", i), "while :; do date; sleep 1; done")
	}
	for i := range 50 {
		name := fmt.Sprint("m", i)
		server.NewMachine(name, tmux)
		server.Card(name, "work")
	}
	p := Open(b, server.URL, Desktop)

	rig.Sample(b, "click to 200 cards of 50 Machines", func() time.Duration {
		p.Navigate(server.URL)
		p.EnterKey(server.API.Key)
		p.Click("Nodes")
		// Nothing is left of the last reading.
		time.Sleep(time.Second)
		defer p.Click("Machines")
		return time.Duration(float64(time.Millisecond) * Eval[float64](p, `async () => {
			const start = performance.now();
			document.querySelector(".page-link").click();
			while (document.querySelectorAll(".session-card").length < 200) await new Promise(requestAnimationFrame);
			return performance.now() - start;
		}`))
	})
	rig.Sample(b, "card to first screen, while all are read", func() time.Duration {
		p.Click("Overview")
		defer p.Click("Close work")
		p.WaitText("200 sessions")
		return timeInPage(p, pane, `document.querySelector('[data-session="work"]').click()`, "$")
	})
}
