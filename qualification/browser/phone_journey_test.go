package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// agent works, rings, asks, and keeps both its answer and every size that its terminal is given.
const agent = `trap 'stty size >>sizes' WINCH
seq -f '%g is a line of the build log, and too long for the width of a phone to show at once' 1000
printf 'Deploy it? [y/N] \a'; until read -r answer; do :; done; echo "answered $answer"
while :; do read -r _; done`

// Nothing here is a mouse or a key: there are fingers, and text from an on-screen keyboard.
func TestAnsweringFromAPhone(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("idle")
	tmux.NewShell("desk")
	tmux.AttachNative("desk", 160, 45)
	server, _ := rig.NewLocalServer(t, tmux)
	pane := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "desk:", "-n", "agent", "bash", "-c", agent)
	tmux.WaitFor(pane, "Deploy it?")
	sizes := func() string {
		changes, _ := os.ReadFile(filepath.Join(tmux.Dir, "sizes"))
		return tmux.Run("list-windows", "-t", "desk", "-F", "#{window_width}x#{window_height}") + string(changes)
	}
	rig.WantEqual(t, "the native client's windows", sizes(), "160x45\n160x45")

	p := Open(t, server.URL+"/#overview", Phone)
	p.ClickOn("textbox", "API key")
	p.Commit(server.API.Key)
	p.Click("Sign in")

	p.WaitText("1 needs you")
	p.Click(Eval[string](p, `() => document.querySelector("[data-needs-you] [data-session]").dataset.session`))
	p.WaitScreen(tmux, pane, "Deploy it?")

	p.ClickAt(midPane)
	hideKeyboard := showKeyboard(p)
	waitCellInView(p, pane, len("Deploy it? [y/N] "), 44)
	p.Compose("yes")
	p.Commit("yes")
	p.Commit("\n")
	p.WaitScreen(tmux, pane, "answered yes")
	p.WaitFor("button", "You have control")
	hideKeyboard()

	p.Wait(func() error {
		if top := topNumber(p, pane); top < 0 || top > 600 {
			p.Flick(midPane, midPane.Plus(0, 100))
			return fmt.Errorf("scrolled back only to line %d", top)
		}
		return nil
	})
	p.LongPress(p.CellAt(pane, 12, 10))
	var line int
	rig.Must(fmt.Sscan(rowInView(p, pane, 10), &line))(t)
	p.Click("Whole line")
	p.Click("Copy")
	waitEqual(p, "the clipboard", fmt.Sprint(line, " is a line of the build log, and too long for the width of a phone to show at once"), p.Clipboard)
	rig.WantEqual(t, "the native client's windows, and each change", sizes(), "160x45\n160x45")
}
