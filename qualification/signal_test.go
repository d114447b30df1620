package qualification

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func paneID(t *testing.T, pane string) *tmuxctl.PaneID {
	var id tmuxctl.PaneID
	rig.Check(t, id.UnmarshalText([]byte(pane)))
	return &id
}

// printer returns a function that prints text as the pane's program would.
func printer(t *testing.T, tmux *rig.Tmux, pane string) func(text string) {
	tty := rig.Must(os.OpenFile(tmux.Format(pane, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0))(t)
	t.Cleanup(func() { _ = tty.Close() })
	return func(text string) { rig.Must(tty.WriteString(text))(t) }
}

func refresh(t *testing.T, tab *rig.Tab, pane string) {
	t.Helper()
	var before int
	tab.Look(func(v *rig.View) { before = len(v.Pictures[pane]) })
	tab.Send(api.Request{Type: "refresh", Pane: paneID(t, pane)})
	tab.Wait("a new snapshot comes", func(v *rig.View) bool { return len(v.Pictures[pane]) > before })
}

func TestAlertsReachEveryTabOnce(t *testing.T) {
	s, machine, tmux := local(t)
	pane, _ := tmux.NewRecorder("s", "")
	write := printer(t, tmux, pane)
	tmux.NewShell("other")
	tabs, stranger := []*rig.Tab{s.Attach(machine, "s"), s.Attach(machine, "s")}, s.Attach(machine, "other")
	var want []string
	expect := func(alerts ...string) {
		t.Helper()
		want = append(want, alerts...)
		for _, tab := range tabs {
			tab.Wait(fmt.Sprintf("the alerts are %q", want), func(v *rig.View) bool {
				return slices.EqualFunc(v.Alerts, want, func(a api.SignalEvent, want string) bool {
					return fmt.Sprint(a.Kind, " ", a.Window, " ", a.Pane, " ", a.Text) == want
				})
			})
		}
	}

	// tmux's unfinished sequence then holds a bell and a whole notification.
	write("\x1b]9;4;1;50\a\x1b]9;built\x1b[\a")
	expect("notification @0 %0 built", "bell @0 %0 ")
	refresh(t, tabs[0], pane)
	write("m\x1bPtmux;\x1b\x1b]777;notify;Agent;needs\nyou\a\x1b\\")
	expect("notification @0 %0 Agent: needs you")
	tmux.Run("new-window", "-d", "-t", "s:", `printf '\033]99;;first words\033\\'; exec cat`)
	expect("notification @2 %2 first words")

	write(strings.Repeat("\a", 10000) + "\x1b]9;last\a")
	tabs[0].Wait("the last alert comes", func(v *rig.View) bool { return v.Alerts[len(v.Alerts)-1].Text == "last" })
	tabs[0].Look(func(v *rig.View) {
		if len(v.Alerts) > 24 {
			t.Errorf("a storm of bells made %d alerts", len(v.Alerts))
		}
	})
	stranger.Look(func(v *rig.View) { rig.WantEqual(t, "alerts of another session", len(v.Alerts), 0) })
}

func TestCopyReachesTheWriterOnly(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("s", "")
	write := printer(t, tmux, pane)
	copyOf := func(text string) string { return "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a" }
	writer, observer := s.Attach(machine, "s"), s.Attach(machine, "s")
	writer.TakeOver(0, 0)
	expect := func(text string) {
		t.Helper()
		writer.Wait("the copy comes", func(v *rig.View) bool { return len(v.Copies) > 0 && v.Copies[len(v.Copies)-1].Text == text })
	}

	largest := strings.Repeat("🦉", projection.MaxClipboard/4)
	write(copyOf(largest))
	expect(largest)
	write(copyOf(largest + "x"))
	writer.WaitRefusals(problem.TooLarge)
	for i := range 1000 {
		write(copyOf(fmt.Sprint(i)))
	}
	expect("999")

	write("\x1b]52;c;?\a\a")
	observer.Wait("the bell comes", func(v *rig.View) bool { return len(v.Alerts) == 1 })
	observer.Look(func(v *rig.View) { rig.WantEqual(t, "an observer's copies", len(v.Copies), 0) })
	writer.Type(pane, "end")
	rig.Eventually(t, "the query has no answer", func() bool { return received() == "end" })
}

func TestRefreshIsBounded(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("s")
	tab := s.Attach(machine, "s")
	for i := range 50 {
		tab.Send(api.Request{Type: "refresh", Pane: paneID(t, pane)})
		tab.Send(api.Request{Type: "ping"})
		tab.Wait("it is read", func(v *rig.View) bool { return v.Pongs > i })
	}
	refresh(t, tab, pane)
	tab.Look(func(v *rig.View) {
		if n := len(v.Pictures[pane]); n > 15 {
			t.Errorf("%d snapshots", n)
		}
	})
	tab.Send(api.Request{Type: "refresh", Pane: paneID(t, "%9")})
	tab.WaitRefusals(problem.NotFound)
}

func TestShiftEnterDiffersWhereTheProgramAsked(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("s")
	tab := s.Attach(machine, "s")
	shiftEnter := api.Request{Type: "key", Pane: paneID(t, pane), Code: 13, Modifiers: 2, Plain: "\r"}
	tab.Send(shiftEnter)
	tab.WaitRefusals(problem.NotWriter)
	tab.TakeOver(0, 0)
	tab.Send(api.Request{Type: "key", Code: 13, Modifiers: 99})
	tab.WaitRefusals(problem.Invalid)

	round := 0
	var file string
	// The program never takes its request back.
	start := func(request string) {
		round++
		file = filepath.Join(tmux.Dir, fmt.Sprint(round))
		tmux.Run("send-keys", "-t", pane, fmt.Sprintf(`sh -c "stty -icanon -icrnl -echo; printf '%sready %%d' %d; exec cat >%s"`, request, round, file), "Enter")
		tmux.WaitFor(pane, fmt.Sprint("ready ", round))
		rig.Eventually(t, "cat runs", func() bool { return tmux.Format(pane, "#{pane_current_command}") == "cat" })
	}
	expect := func(want string) {
		t.Helper()
		tab.WaitText(pane, fmt.Sprint("ready ", round))
		tab.Send(shiftEnter)
		rig.Eventually(t, fmt.Sprintf("the program reads %q", want), func() bool { return string(rig.Must(os.ReadFile(file))(t)) == want })
	}
	quit := func() {
		t.Helper()
		tab.Type(pane, "\x03")
		rig.Eventually(t, "the shell is back", func() bool { return tmux.Format(pane, "#{pane_current_command}") == "bash" })
		tab.Type(pane, fmt.Sprintf("echo ran $((%d))", round))
		tab.Send(shiftEnter)
		tmux.WaitFor(pane, fmt.Sprintf("\nran %d\n", round))
	}
	detach := func() {
		tab.Close()
		rig.Eventually(t, "the control client leaves", func() bool { return tmux.Clients() == 0 })
	}
	attach := func() {
		tab = s.Attach(machine, "s")
		tab.TakeOver(0, 0)
	}

	for _, c := range [][2]string{{"", "\r"}, {`\033[>4;1m`, "\x1b[27;2;13~"}, {"", "\r"}, {`\033[>1u`, "\x1b[13;2u"}, {`\033[>1u\033[<u`, "\r"}} {
		start(c[0])
		expect(c[1])
		quit()
	}

	start(`\033[>1u`)
	expect("\x1b[13;2u")
	detach()
	attach()
	expect("\x1b[13;2u\x1b[13;2u")
	quit()

	if tmux.Format(pane, "#{pane_key_mode}") != "" {
		detach()
		tmux.Run("set", "-s", "extended-keys", "on")
		start(`\033[>4;2m`)
		attach()
		expect("\x1b[27;2;13~")
		quit()
	}
}
