package browser

import (
	"errors"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// waitKeyboardIn waits until a pane both has the focus and is drawn as the active one.
func waitKeyboardIn(p *Page, pane string) {
	p.t.Helper()
	waitEqual(p, "the active pane with the focus", pane, func() string {
		return Eval[string](p, `() => document.querySelector(".pane.active [data-pane]:focus-within")?.dataset.pane ?? "none"`)
	})
}

func paneWithFocus(p *Page) string {
	p.t.Helper()
	return Eval[string](p, `() => document.activeElement.closest("[data-pane]")?.dataset.pane ?? ""`)
}

func TestKeysGoWhereTheUserLooks(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, machine := rig.NewLocalServer(t, tmux)
	page, link := signInByLink(t, server)

	// open shows two recorders to an observer. The left one is tmux's active pane.
	open := func(t *testing.T, name, rightSetUp string) (p *Page, left, right string, leftRead, rightRead func() string) {
		t.Helper()
		left, leftRead = tmux.NewRecorder(name, "")
		right, rightRead = tmux.NewRecorder(name+"-right", rightSetUp)
		tmux.Run("resize-window", "-t", left, "-x", "80", "-y", "24", ";", "join-pane", "-d", "-h", "-s", right, "-t", left)
		p = openUntilDone(t, page, name)
		p.WaitScreen(tmux, right, "recording")
		return p, left, right, leftRead, rightRead
	}

	t.Run("an observer's commands mean the pane that was clicked", func(t *testing.T) {
		p, left, right, _, _ := open(t, "click", "")
		p.ClickCell(right, 1, 1)
		rig.WantEqual(t, "tmux's active pane", tmux.Format("click:", "#{pane_id}"), left)
		p.Click("Session menu")
		p.Click("Kill pane…")
		p.Click("Kill pane")
		waitTmux(p, tmux, "click", "#{window_panes}", "1")
		rig.WantEqual(t, "the pane that lives", tmux.Format("click:", "#{pane_id}"), left)
	})

	t.Run("an observer's keyboard follows tmux, except from a search", func(t *testing.T) {
		p, left, right, _, rightRead := open(t, "follow", "")
		tmux.Run("select-pane", "-t", right)
		waitKeyboardIn(p, right)
		p.Press('F', kb.ModifierCtrl)
		tmux.Run("select-pane", "-t", left, ";", "rename-window", "-t", left, "moved")
		p.WaitText("moved")
		p.Type("recording")
		p.WaitText("1 of 1\n")
		p.TakeControl()
		waitTmux(p, tmux, "follow", "#{pane_id}", right)
		p.Type(kb.Escape + "a")
		rig.WaitReceived(t, rightRead, "a")
		p.Click("Release")
		p.WaitFor("button", "Take control")
		tmux.Run("kill-pane", "-t", right)
		waitKeyboardIn(p, left)
	})

	t.Run("Tab as the first key", func(t *testing.T) {
		p, _, _, leftRead, _ := open(t, "complete", "")
		p.Type("\t\ta")
		rig.WaitReceived(t, leftRead, "\t\ta")
	})

	t.Run("Tab from the page's controls passes through the active pane alone", func(t *testing.T) {
		p, _, right, _, rightRead := open(t, "passing", "")
		tmux.Run("select-pane", "-t", right)
		waitKeyboardIn(p, right)
		p.Press([]rune(kb.F6)[0], kb.ModifierCtrl|kb.ModifierShift)
		p.Wait(func() error {
			if p.Type("\t"); paneWithFocus(p) == "" {
				return errors.New("Tab has reached no pane")
			}
			return nil
		})
		rig.WantEqual(t, "the pane that Tab reaches", paneWithFocus(p), right)
		p.Press('\t', kb.ModifierShift)
		rig.WantEqual(t, "the pane that Shift+Tab then reaches", paneWithFocus(p), "")
		p.Type("\ta\t")
		rig.WaitReceived(t, rightRead, "a\t")
	})

	t.Run("Tab leaves a pane that would refuse it", func(t *testing.T) {
		p, _, _, _, _ := open(t, "refusing", "")
		rival := server.In(t).Attach(machine, "refusing")
		rival.TakeOver(0, 0)
		p.WaitFor("button", "Take over")
		p.Type("\t")
		rig.WantEqual(t, "the pane with the focus", paneWithFocus(p), "")
		rival.Close()
		p.WaitFor("button", "Take control")
	})

	t.Run("after a dialog, and a click beside the panes", func(t *testing.T) {
		p, _, right, _, rightRead := open(t, "dialog", "")
		typeWithPrefix(p, ",")
		p.WaitFor("textbox", "Name")
		tmux.Run("select-pane", "-t", right, ";", "rename-window", "-t", right, "moved")
		p.WaitText("moved")
		p.Type(kb.Escape + "a")
		rig.WaitReceived(t, rightRead, "a")
		p.Click("Writer dialog " + machine)
		p.Type("b")
		p.ClickAt(Point{X: edge(p, ".stage", "right") - 1, Y: edge(p, ".stage", "bottom") - 1})
		p.Type("c")
		rig.WaitReceived(t, rightRead, "abc")
	})

	t.Run("the mouse ahead of tmux's answer", func(t *testing.T) {
		p, _, right, leftRead, rightRead := open(t, "mouse", `\033[?1003h\033[?1006h`)
		p.TakeControl()
		link.Hold()
		typeWithPrefix(p, "0")
		p.Hover(p.CellAt(right, 1, 1))
		p.Type("a")
		link.Release()
		rig.WaitReceived(t, leftRead, "a")
		rig.WaitReceived(t, rightRead, "\x1b[<35;2;2M")
	})

	t.Run("copy mode ahead of tmux's answer", func(t *testing.T) {
		p, left, _, leftRead, rightRead := open(t, "ahead", "")
		typeWithPrefix(p, "[")
		link.Hold()
		typeWithPrefix(p, "oecho")
		typeWithPrefix(p, "[k")
		link.Release()
		rig.WaitReceived(t, rightRead, "echo")
		p.WaitText("tmux has not yet answered")
		waitEqual(p, "the panes in copy mode", 2, func() int { return strings.Count(p.Text(), "copy mode") })
		p.Type("q.")
		rig.WaitReceived(t, rightRead, "echo.")
		p.ClickCell(left, 1, 1)
		p.Type("kq.")
		rig.WaitReceived(t, leftRead, ".")
	})

	t.Run("a command whose start another's control refused", func(t *testing.T) {
		p, _, _, leftRead, _ := open(t, "rival", "")
		rival := server.In(t).Attach(machine, "rival")
		rival.TakeOver(0, 0)
		p.WaitFor("button", "Take over")
		stopClock(p)
		p.Type("#")
		server.CLI(".", "pane", "send", machine, "other", "--take-over").Succeeds()
		p.WaitFor("button", "Take control")
		p.Type("rm")
		p.WaitText("the keys just before it did not arrive")
		stopClock(p)
		p.Type("!")
		rig.WaitReceived(t, leftRead, "!")
	})

	t.Run("a command whose start came before the tab had attached", func(t *testing.T) {
		// Control would follow from this tab.
		p, _, _, _, _ := open(t, "writer", "")
		p.TakeControl()
		_, read := tmux.NewRecorder("early", "")
		p.Click("Machines")
		p.WaitFor("button", "early")
		stopClock(p)
		link.Hold()
		p.Click("early")
		p.WaitText("Attaching…")
		p.Type("#")
		link.Release()
		p.WaitText("this tab is not attached")
		p.WaitFor("button", "Take control")
		p.Type("rm")
		p.WaitText("the keys just before it did not arrive")
		stopClock(p)
		p.Type("!")
		rig.WaitReceived(t, read, "!")
	})
}
