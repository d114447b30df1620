package browser

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// reader returns a check of what a recorder's program has read since the last check.
func reader(t *testing.T, received func() string) func(more string) {
	var all string
	return func(more string) {
		t.Helper()
		all += more
		rig.WaitReceived(t, received, all)
	}
}

// edited is the line that a program has after reading these keys.
func edited(keys string) string {
	var line []rune
	for _, key := range keys {
		if key == '\x7f' {
			line = line[:max(len(line)-1, 0)]
		} else {
			line = append(line, key)
		}
	}
	return string(line)
}

func focusedText(p *Page) string { return Eval[string](p, `() => document.activeElement.value`) }

func TestTypingOnAPhone(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, machine := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Phone)

	t.Run("key bar", func(t *testing.T) {
		pane, received := tmux.NewRecorder("keys", `\033[?2004h`)
		p, reads := onPhone(t, page, tmux, "keys", pane), reader(t, received)
		press := func(names ...string) {
			for _, name := range names {
				p.Click(name)
			}
		}
		press("Tab", "Esc", "Shift+Tab", "Ctrl-C", "Enter", "Up", "Ctrl", "Left")
		reads("\t\x1b\x1b[Z\x03\r\x1b[A\x1b[1;5D")
		rig.WantEqual(t, "whether the key bar brought up the keyboard", asksForKeyboard(p), false)

		printTo(t, tmux, pane, "\x1b[?1h, in application mode")
		p.WaitScreen(tmux, pane, "application mode")
		p.ClickAt(midPane)
		showKeyboard(p)
		Eval[chromedp.Void](p, `() => { window.blurs = 0; document.activeElement.addEventListener("blur", () => blurs++) }`)
		press("Down", "Ctrl")
		p.Compose("r")
		reads("\x1bOB\x12")
		press("Alt")
		p.Type("bb") // as on iOS, whose keys are real
		press("Ctrl", "Ctrl")
		p.Compose("gi")
		press("Tab")
		reads("\x1bbbgi\t")
		p.allowClipboard()
		Eval[chromedp.Void](p, `() => navigator.clipboard.writeText("one\r\ntwo")`)
		press("Paste")
		reads("\x1b[200~one\rtwo\x1b[201~")

		press("Up")
		hand := p.Touch(Point{X: edge(p, ".key-up", "left") + 20, Y: edge(p, ".key-up", "top") + 20})
		rig.Eventually(t, "the held arrow repeats", func() bool { return strings.Count(received(), "\x1bOA") > 4 })
		hand.Rest().Lift()
		rig.WantEqual(t, "the times that the terminal lost the focus", Eval[int](p, `() => blurs`), 0)

		press("Ctrl")
		p.Commit("b")
		p.Commit("c")
		waitEqual(p, "the windows after the prefix and c", "2", func() string { return tmux.Format(pane, "#{session_windows}") })
		waitEqual(p, "whether the new window has the keyboard", true, func() bool { return shownPanes(p) != pane && asksForKeyboard(p) })

		// The pane that had the focus leaves while a dialog is open.
		typeWithPrefix(p, ",")
		p.WaitFor("textbox", "Name")
		tmux.Run("select-window", "-t", pane)
		waitEqual(p, "the pane shown", pane, func() string { return shownPanes(p) })
		p.Type(kb.Escape)
		waitKeyboardIn(p, pane)
	})

	t.Run("a keyboard that composes and corrects", func(t *testing.T) {
		pane, received := tmux.NewRecorder("gboard", "")
		p, reads := onPhone(t, page, tmux, "gboard", at80x24(tmux, pane)), reader(t, received)
		p.ClickAt(midPane)
		p.Compose("y")
		reads("y")                    // before any commit, since a prompt may be waiting for it
		waitFillsPhone(p, tmux, pane) // the key took control, and the font has changed under the keyboard
		p.Commit("yes ")
		reads("es ")
		p.Compose("に")
		p.Compose("にほん")
		p.Commit("日本")
		reads("日本")
		p.Commit(" helo")
		p.Recompose(4, "helo")
		p.Commit("hello 🦉")
		reads(" helo\x7flo 🦉")
		p.SoftBackspace()
		p.Commit("\n")
		p.SoftBackspace()
		reads("\x7f\r\x7f")
		p.Compose("ls")
		p.Type("\nA b" + kb.Backspace)
		reads("ls\rA b\x7f")

		// Whatever a keyboard does to its field, the program's line ends up the same.
		random, before := rand.New(rand.NewPCG(1, 1)), len(received())
		words := []string{"t", "thw", "the", "then", "né", "日本", "ok 🦉"}
		for range rig.Rounds(40) {
			word, text := words[random.IntN(len(words))], focusedText(p)
			switch action := random.IntN(4); {
			case action == 0:
				p.Compose(word)
			case action == 1 && text != "":
				p.SoftBackspace()
			case action == 2 && strings.HasSuffix(text, "e "):
				p.Recompose(2, word)
			default:
				p.Commit(word + " ")
			}
		}
		p.Commit(".")
		waitEqual(p, "the program's line", focusedText(p), func() string { return edited(received()[before:]) })
	})

	t.Run("compose box", func(t *testing.T) {
		pane, received := tmux.NewRecorder("compose", `\033[?2004h`)
		rival := server.In(t).Attach(machine, "compose")
		rival.TakeOver(80, 24)
		p, reads := onPhone(t, page, tmux, "compose", pane), reader(t, received)
		draft := func() string { return Eval[string](p, `() => document.querySelector(".compose textarea").value`) }
		p.ClickAt(midPane)
		rig.WantEqual(t, "whether an observer who may not type gets the keyboard", asksForKeyboard(p), false)

		p.Click("Compose")
		hideKeyboard := showKeyboard(p)
		p.Compose("thw")
		p.Commit("the fix")
		p.Type("\nplease")
		p.Click("Send")
		p.WaitText("Not sent")
		rig.WantEqual(t, "the refused text", draft(), "the fix\nplease")

		p.Click("Take over")
		hideKeyboard()
		p.Click("Send")
		reads("\x1b[200~the fix\rplease\x1b[201~\r")
		rig.WantEqual(t, "the box after sending", draft(), "")
		p.Fill("Text to send", "no Enter")
		p.Click("Insert")
		waitEqual(p, "the box after inserting", "", draft)
		p.Click("Esc")
		reads("\x1b[200~no Enter\x1b[201~\x1b")
	})
}
