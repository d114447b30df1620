package browser

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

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

func TestPredictiveEchoInOtherPrograms(t *testing.T) {
	if !rig.Qualifying() {
		return
	}
	t.Parallel()
	s := openFarShell(t, Desktop, 150*time.Millisecond)
	wantPredicted := func(where, key, shown string) {
		t.Helper()
		s.predicted()
		s.typeUntil(key, shown)
		if got := s.predicted(); !strings.HasSuffix(got, "|"+key) {
			t.Errorf("%s, the predictions for %q were %q", where, key, got)
		}
	}
	wantHidden := func(where, keys, shown string) {
		t.Helper()
		s.predicted()
		s.typeUntil(keys, shown)
		rig.WantEqual(t, "the predictions "+where, s.predicted(), "")
	}
	s.typeUntil("export HOME="+rig.TempDir(t)+" XDG_CONFIG_HOME= XDG_DATA_HOME=; clear; echo re''set\n", "reset\n$")

	host, port, _ := net.SplitHostPort(rig.NewSSHD(t, "AuthenticationMethods publickey", "", "PasswordAuthentication no", "").Addr())
	s.typeUntil(fmt.Sprintf("ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o PubkeyAuthentication=no -p %s %s", port, host), port)
	wantHidden("at ssh's prompt", "\n", "password:")
	s.Type("ssh secret")
	s.Press('c', kb.ModifierCtrl)
	wantHidden("for ssh's password", "", "password:\n\n$")

	s.typeUntil("sleep 3; read -s; echo $REPLY", "$REPLY")
	wantHidden("for a password typed too early", "\near", "\near")
	wantHidden("for the rest of it", "ly\n", "\nearly\nearly\n$")

	s.typeUntil("clear; PS1='z> ' zsh -f\n", "z>")
	s.typeUntil("t", "z> t")
	wantPredicted("in zsh", "r", "z> tr")

	s.typeUntil("ue; exec fish -C 'function fish_prompt; echo \"f> \"; end'\n", "f>")
	s.typeUntil("echo suggested\n", "\nsuggested\nf>")
	s.typeUntil("clear; echo d''one\n", "done\nf>")
	s.typeUntil("e", "f> echo suggested")
	s.predicted()
	s.Wait(func() error {
		if !OnPane[bool](s.Page, s.pane, `({ buffer }) => buffer.active.cursorX === 4`) {
			return fmt.Errorf("fish has not echoed")
		}
		return nil
	})
	s.Type("c")
	rig.WantEqual(t, "the predictions over fish's suggestion", strings.HasSuffix(s.predicted(), "f> echo suggested|c"), true)

	s.typeUntil("ho; vim --clean\n", "VIM")
	s.typeUntil("i", "INSERT")
	s.typeUntil("q", "q\n~")
	wantPredicted("in vim's insert mode", "l", "ql\n~")
	s.typeUntil("lll", "qllll\n~")
	s.typeUntil(kb.Escape+"0", "1,1")
	for column := 2; column <= 5; column++ {
		wantHidden("in vim's normal mode", "l", fmt.Sprintf("1,%d", column))
	}
}
