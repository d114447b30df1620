package matrix

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

// retitle changes the pane's title, and with it the window's name, ten times a second.
const retitle = `n=0; while n=$((n + 1)); printf '\033]2;title %d\007\033ktitle %d\033\\' $n $n >$0; do sleep 0.1; done`

// keyBytes are the keys that do not send their own character, by the browser's names.
var keyBytes = map[string]string{
	"Enter": "\r", "Tab": "\t", "Backspace": "\x7f", "Escape": "\x1b", "ArrowUp": "\x1b[A", "ArrowLeft": "\x1b[D", "Delete": "\x1b[3~",
}

// Keys come in bursts that wait for nothing, so their order is the one in which the browser saw them.
func TestEveryKeyArrivesInAStorm(t *testing.T) {
	t.Parallel()
	const burst = 50
	total := rig.Either(500, 10_000)
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	tmux.Run("set", "-g", "allow-rename", "on", ";", "new-session", "-d", "sh", "-c", retitle, tmux.Format(pane, "#{pane_tty}"))
	flood := tmux.Run("split-window", "-h", "-d", "-P", "-F", "#{pane_id}", "-t", pane, "read go; exec seq inf")
	server, _ := rig.NewLocalServer(t, tmux)
	page := browser.SignIn(t, server, browser.Desktop)
	page.OpenSession("work")
	page.WaitScreen(tmux, pane, "recording")
	tmux.Run("send-keys", "-t", flood, "Enter")

	random := rand.New(rand.NewPCG(1, 1))
	special := []string{kb.Enter, kb.Tab, kb.Backspace, kb.Escape, kb.ArrowUp, kb.ArrowLeft, kb.Delete}
	seen := map[string]map[string]bool{"sizes": {}, "titles": {}, "screens of the flood": {}}
	browser.Eval[bool](page, `() => { window.pressed = []; addEventListener("keydown", ({ key }) => pressed.push(key), true); return true; }`)
	for range total / burst {
		var typing sync.WaitGroup
		for range burst {
			key := string(rune(' ' + random.IntN(95)))
			if random.IntN(10) == 0 {
				key = special[random.IntN(len(special))]
			}
			typing.Go(func() { page.Type(key) })
		}
		page.Resize(browser.Device{Width: 900 + random.Int64N(600), Height: 500 + random.Int64N(400)})
		typing.Wait()
		seen["sizes"][tmux.WindowSize(pane)] = true
		seen["titles"][browser.Eval[string](page, `() => document.querySelector("[aria-label=Windows]").innerText`)] = true
		seen["screens of the flood"][page.Screen(flood)] = true
	}

	pressed := browser.Eval[[]string](page, `() => pressed`)
	rig.WantEqual(t, "the keys pressed", len(pressed), total)
	var want strings.Builder
	for _, key := range pressed {
		want.WriteString(cmp.Or(keyBytes[key], key))
	}
	// Nothing may follow the last key either.
	page.Type(".")
	rig.WaitReceived(t, received, want.String()+".")
	for what, values := range seen {
		if t.Logf("%d %s", len(values), what); len(values) < 3 {
			t.Errorf("the storm had only %d %s", len(values), what)
		}
	}
}
