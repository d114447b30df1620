package browser

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// farShell is a page with control of a shell, a slow link away.
type farShell struct {
	*Page
	tmux *rig.Tmux
	pane string
}

func openFarShell(t *testing.T, device Device, oneWay time.Duration) farShell {
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("work")
	server, _ := rig.NewLocalServer(t, tmux)
	p := Open(t, "http://"+rig.NewFarLink(t, server.API.URL.Host, rig.Distance{Delay: oneWay}), device)
	p.EnterKey(server.API.Key)
	p.OpenSession("work")
	p.TakeControl()
	p.WaitScreen(tmux, pane, "$")
	// It hears of a key's prediction before the next frame or message, so before any echo.
	OnPane[chromedp.Void](p, pane, `(terminal, element) => {
		window.predicted = [];
		new MutationObserver(() => {
			const text = [...element.querySelectorAll("[aria-hidden=true] > [data-prediction]")].map((cell) => cell.textContent).join("");
			const { baseY, cursorY } = terminal.buffer.active, row = terminal.buffer.active.getLine(baseY + cursorY);
			if (text) predicted.push(row.translateToString().trimEnd() + "|" + text);
		}).observe(element.querySelector(".xterm-screen"), { childList: true });
	}`)
	return farShell{p, tmux, pane}
}

// predicted lists what was shown since the last call, each as the terminal's own row, a bar, and the predictions.
func (s farShell) predicted() string {
	return strings.Join(Eval[[]string](s.Page, `() => predicted.splice(0)`), "\n")
}

// typeUntil types, and waits until the pane shows text.
func (s farShell) typeUntil(keys, text string) {
	s.t.Helper()
	s.Type(keys)
	s.WaitScreen(s.tmux, s.pane, text)
}

func TestPredictiveEcho(t *testing.T) {
	t.Parallel()
	s := openFarShell(t, Desktop, 50*time.Millisecond)

	s.typeUntil("r", "$ r")
	rig.WantEqual(t, "the predictions for a line's first key", s.predicted(), "")
	s.typeUntil("e", "$ re")
	rig.WantEqual(t, "the predictions for its second", s.predicted(), "$ r|e")
	rig.WantEqual(t, "predictions after the echo", Eval[bool](s.Page, `() => !!document.querySelector("[data-prediction]")`), false)

	s.typeUntil("ad -sp Word: && echo ${#REPLY}", "REPLY}")
	s.predicted()
	s.typeUntil("\n", "\nWord:")
	s.typeUntil("secret\n", "Word:6\n$")
	rig.WantEqual(t, "the predictions for a password", s.predicted(), "")

	s.Click("Settings")
	s.ClickOn("radio", "Off")
	s.Click("Done")
	s.typeUntil("x", "$ x")
	s.typeUntil("y", "$ xy")
	rig.WantEqual(t, "the predictions when they are off", s.predicted(), "")
}
