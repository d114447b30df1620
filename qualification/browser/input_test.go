package browser

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestInputReachesProgramsAsInTmux(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Desktop)
	// Each subtest releases control for the next.
	control := func(t *testing.T, session, pane string) *Page {
		t.Helper()
		p := page.In(t)
		p.OpenSession(session)
		p.TakeControl()
		t.Cleanup(func() { p.Click("Release") })
		waitFitted(p, tmux, pane)
		return p
	}

	t.Run("modes set before attaching", func(t *testing.T) {
		pane, received := tmux.NewRecorder("modes", `\033[?1h\033[?1000h\033[?1006h`)
		p := control(t, "modes", pane)
		p.WaitScreen(tmux, pane, "recording")
		p.Type(kb.ArrowUp + "\t")
		p.Press('c', kb.ModifierCtrl)
		p.ClickCell(pane, 4, 2)
		waitEqual(p, "what the program read", "\x1bOA\t\x03\x1b[<0;5;3M\x1b[<0;5;3m", received)
	})

	t.Run("bracketed paste", func(t *testing.T) {
		pane := tmux.NewShell("paste")
		p := control(t, "paste", pane)
		p.Paste("echo 1 >>ran\necho '2; #{pid} 🦉' >>ran\r\necho 3 >>ran\n")
		p.WaitScreen(tmux, pane, "echo 3 >>ran")
		ran := func() string {
			text, _ := os.ReadFile(filepath.Join(tmux.Dir, "ran"))
			return string(text)
		}
		if ran() != "" {
			t.Fatalf("the paste was run:\n%s", tmux.Screen(pane))
		}
		p.Type("\n")
		waitEqual(p, "what the lines wrote", "1\n2; #{pid} 🦉\n3\n", ran)
	})

	t.Run("one answer to a query", func(t *testing.T) {
		pane, received := tmux.NewRecorder("asks", "")
		page.In(t).OpenSession("asks")
		page.In(t).OpenSession("asks")
		p := control(t, "asks", pane)
		p.WaitScreen(tmux, pane, "recording")

		printTo(t, tmux, pane, "\x1b[c\x1b[6n asked")
		// The terminal has parsed the questions by now, so any answer of its own is ahead of this key.
		p.WaitScreen(tmux, pane, "asked")
		p.Type(".")
		rig.Eventually(t, "the key arrives", func() bool { return strings.HasSuffix(received(), ".") })
		if !regexp.MustCompile(`^\x1b\[\?[0-9;]+c\x1b\[1;10R\.$`).MatchString(received()) {
			t.Fatalf("the program read %q", received())
		}
	})
}
