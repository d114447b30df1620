package browser

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// waitTmux waits until a format for the session's active pane gives want.
func waitTmux(p *Page, tmux *rig.Tmux, session, format, want string) {
	p.t.Helper()
	waitEqual(p, format, want, func() string { return tmux.Format(session+":", format) })
}

// signInByLink reaches the server by a link that the test can fault.
func signInByLink(t *testing.T, server *rig.Server) (*Page, *rig.Proxy) {
	link := rig.NewProxy(t, "tcp", server.API.URL.Host)
	p := Open(t, "http://"+link.Addr, Desktop)
	p.EnterKey(server.API.Key)
	p.WaitFor("button", "Sign out")
	return p, link
}

func firstKey(name string) rune { return []rune(name)[0] }

func TestVerbsByMouse(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	left := tmux.NewShell("work")
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("work")
	choose := func(item string) {
		p.Click("Session menu")
		p.Click(item)
	}

	p.Click("Split right")
	p.WaitFor("button", "You have control")
	p.Click("Split down")
	waitTmux(p, tmux, "work", "#{window_panes} #{pane_at_right} #{pane_at_top}", "3 1 0")
	p.Type("echo $((6*7))\n")
	p.WaitScreen(tmux, tmux.Format("work:", "#{pane_id}"), "42")

	p.WaitScreen(tmux, left, "$")
	width := rig.Must(strconv.Atoi(tmux.Format(left, "#{pane_width}")))(t)
	waitEqual(p, "the pane's width", width, func() int { return OnPane[int](p, left, `({ cols }) => cols`) })
	from, to := p.CellAt(left, width, 3), p.CellAt(left, width-20, 3)
	for _, event := range []input.DispatchMouseEventParams{
		{Type: "mousePressed", X: from.X, Y: from.Y}, {Type: "mouseMoved", X: (from.X + to.X) / 2, Y: to.Y},
		{Type: "mouseMoved", X: to.X, Y: to.Y}, {Type: "mouseReleased", X: to.X, Y: to.Y},
	} {
		event.Button, event.ClickCount = "left", 1
		Call(p, input.DispatchMouseEvent, event)
	}
	waitEqual(p, "the dragged pane's width", strconv.Itoa(width-20), func() string { return tmux.Format(left, "#{pane_width}") })

	p.Click("Zoom pane")
	waitTmux(p, tmux, "work", "#{window_zoomed_flag}", "1")
	p.Click("Unzoom pane")
	waitTmux(p, tmux, "work", "#{window_zoomed_flag}", "0")

	// Enter only cancels. The question is about that pane, whichever is active by the answer.
	doomed := tmux.Format("work:", "#{pane_id}")
	choose("Kill pane…")
	p.WaitFor("button", "Kill pane")
	p.Type("\n")
	choose("Kill pane…")
	tmux.Run("select-pane", "-t", left)
	rig.WantEqual(t, "panes before the answer", tmux.Format("work:", "#{window_panes}"), "3")
	p.Click("Kill pane")
	waitTmux(p, tmux, "work", fmt.Sprintf("#{window_panes} #{pane_id} #{m:*%s *,#{P:#{pane_id} }}", doomed), "2 "+left+" 0")

	p.Click("New window")
	waitTmux(p, tmux, "work", "#I", "1")
	p.WaitScreen(tmux, tmux.Format("work:", "#{pane_id}"), "$")
	choose("Rename window…")
	p.Insert(" ")
	p.Click("Rename")
	p.WaitText("A name cannot be empty")
	p.Fill("Name", "<i>logs")
	p.Click("Rename")
	p.WaitFor("button", "1 <i>logs")

	tmux.Run("rename-window", "-t", "work:1", "native")
	p.WaitFor("button", "1 native")
	choose("Kill window…")
	p.Click("Kill window")
	waitTmux(p, tmux, "work", "#{session_windows}", "1")

	choose("Rename session…")
	p.Type("play\n")
	p.WaitFor("button", "Close play")
	choose("Kill session…")
	p.Click("Kill session")
	p.WaitText("This session has ended")
	rig.WantEqual(t, "sessions", tmux.Run("list-sessions", "-F", "#S"), "other")
}

func TestThePrefix(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	first, received := tmux.NewRecorder("work", "")
	tmux.Run("set", "-g", "prefix", "C-a", ";", "bind", "a", "send-prefix", ";", "bind", "|", "split-window", "-h", ";",
		"bind", "-n", "M-Left", "select-pane", "-L", ";", "set", "-g", "repeat-time", "30000")
	server, machine := rig.NewLocalServer(t, tmux)
	p, link := signInByLink(t, server)
	p.OpenSession("work")
	p.WaitScreen(tmux, first, "recording")
	prefix := func(keys string) {
		p.Press('a', kb.ModifierCtrl)
		p.Type(keys)
	}
	const where = "#I.#P of #{window_panes} #{window_zoomed_flag}"

	p.Press('b', kb.ModifierCtrl)
	prefix("a")
	prefix("t")
	p.WaitText("C-a t does nothing here")
	p.Type("!")
	rig.WaitReceived(t, received, "\x02\x01!")

	// Typed ahead, with no answer from the server, each key still finds its pane.
	link.Hold()
	prefix("cecho one\n")
	prefix(",build\n")
	prefix("%echo two\n")
	prefix("\"echo three\n")
	link.Release()
	for i, word := range []string{"one", "two", "three"} {
		waitTmux(p, tmux, "work", "#W "+where, "build 1.2 of 3 0")
		p.WaitScreen(tmux, tmux.Format(fmt.Sprint("work:1.", i), "#{pane_id}"), word+"\n$")
	}

	for _, step := range [][2]string{
		{kb.ArrowUp, "1.1 of 3 0"}, {kb.ArrowDown + kb.ArrowLeft, "1.0 of 3 0"}, {"z", "1.0 of 3 1"}, {"z", "1.0 of 3 0"},
		{"n", "0.0 of 1 0"}, {"p", "1.0 of 3 0"}, {"0", "0.0 of 1 0"}, {"1", "1.0 of 3 0"}, {"|", "1.1 of 4 0"},
	} {
		prefix(step[0])
		waitTmux(p, tmux, "work", where, step[1])
	}
	p.Press(firstKey(kb.ArrowLeft), kb.ModifierAlt)
	waitTmux(p, tmux, "work", where, "1.0 of 4 0")

	// Any answer but y lets the pane live.
	for _, answer := range []string{"n", "y"} {
		prefix("x")
		p.WaitFor("button", "Kill pane")
		rig.WantEqual(t, "panes before the answer", tmux.Format("work:", "#{window_panes}"), "4")
		p.Type(answer)
	}
	waitTmux(p, tmux, "work", "#{window_panes}", "3")

	prefix("?")
	p.WaitText("After C-a, as your tmux binds them")
	p.Type(kb.Escape)

	// An observer's window keys only look.
	server.Attach(machine, "work").TakeOver(0, 0)
	p.WaitFor("button", "Take over")
	prefix("c")
	p.WaitText("you are observing")
	prefix("0")
	p.WaitScreen(tmux, first, "recording")
	rig.WantEqual(t, "tmux's windows", tmux.Format("work:", "#I of #{session_windows}"), "1 of 2")

	prefix("d")
	waitEqual(p, "tabs", 0, func() int { return len(p.Tabs()) })
	rig.WantEqual(t, "what the first pane read", received(), "\x02\x01!")
}

// The page must give each key the name that every tmux gives it.
func TestKeysHaveTmuxsNames(t *testing.T) {
	t.Parallel()
	const ctrl, alt, shift = kb.ModifierCtrl, kb.ModifierAlt, kb.ModifierShift
	keys := []struct {
		name, key string
		held      kb.Modifier
	}{
		{"F1", kb.F1, 0}, {"F12", kb.F12, 0}, {"S-F5", kb.F5, shift}, {"C-Space", " ", ctrl}, {`C-\`, `\`, ctrl}, {"M-1", "1", alt},
		{"C-M-g", "g", ctrl | alt}, {"C-S-Left", kb.ArrowLeft, ctrl | shift}, {"M-Up", kb.ArrowUp, alt}, {"PageDown", kb.PageDown, 0},
		{"Home", kb.Home, 0}, {"DC", kb.Delete, 0}, {"BTab", "\t", shift}, {"Tab", "\t", 0}, {"BSpace", "\b", 0}, {"`", "`", 0}, {"M-[", "[", alt},
	}
	server := rig.NewServer(t)
	page := SignIn(t, server, Desktop)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		p := page.In(t)
		pane, received := tmux.NewRecorder("work", "")
		tmux.Run("resize-window", "-x", "80", "-y", "24", ";", "split-window", "-d", "-h", ";", "resize-pane", "-x", "40")
		for _, k := range keys {
			tmux.Run("bind", "-n", k.name, "resize-pane", "-R")
		}
		machine := server.In(t).NewMachine(filepath.Base(tmux.Dir), tmux)
		p.Click("Machines")
		p.WaitText(machine.Name)
		runCommand(p, machine.Name+" machine")
		p.OpenSession("work")
		p.WaitScreen(tmux, pane, "recording")
		for i, k := range keys {
			p.Press(firstKey(k.key), k.held)
			waitEqual(p, "the width after "+k.name, strconv.Itoa(41+i), func() string { return tmux.Format(pane, "#{pane_width}") })
		}
		p.Type(".")
		rig.WaitReceived(t, received, ".")
	})
}
