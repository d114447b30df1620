package qualification

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestOverview(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		// Most of the time goes to waiting for programs to work and rest.
		t.Parallel()
		binary, runs := tmux.Counted()
		s := script{server.In(t), t, filepath.Base(tmux.Dir), tmux}
		s.NewMachine(s.machine, tmux, "--tmux", binary)

		rig.WantEqual(t, "sessions without tmux", len(rig.Must(s.API.Overview(t.Context(), s.machine))(t).Sessions), 0)
		if _, err := os.Stat(tmux.Socket); err == nil {
			t.Fatal("watching started a tmux server")
		}
		firstLookIsRight(s, runs)
		watchersShareReadings(s, runs)
		marksClearAndReturn(s)
	})
}

func firstLookIsRight(s script, runs func() int) {
	t, tmux, before := s.t, s.tmux, runs()
	tmux.Run("start-server", ";", "set", "-g", "exit-empty", "off", ";", "set", "-gw", "monitor-activity", "on")
	agent := tmux.NewSession("agent", rig.Work+`; printf '──────\nProceed? '; exec cat`)
	tmux.AttachNative("agent", 100, 30)
	tmux.NewShell("idle")
	used := tmux.NewSession("used", rig.Work+"; "+rig.Shell)
	native := tmux.AttachNative("used", 80, 24)
	tmux.NewShell("<b>rings")
	bell := tmux.Run("new-window", "-d", "-P", "-F", "#{window_id}", "-t", "<b>rings:", `printf 'failed\a'; exec cat`)

	tmux.WaitFor(used, "$")
	native.Run("send-keys", "echo $((6*7))", "Enter")
	tmux.WaitFor(used, "42")
	tmux.WaitFor(agent, "Proceed?")
	// A script's new window is activity too, long after the session's last key.
	late := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "idle:")
	tmux.WaitFor(late, "$")
	for _, pane := range []string{agent, used, late} {
		tmux.WaitQuiet(pane, 5)
	}
	rig.WantEqual(t, "tmux processes while nobody watched", runs(), before)

	state := func() string {
		return tmux.Run("list-windows", "-a", "-F", "#{window_flags} #{window_width}x#{window_height} #{window_activity} "+
			"#{session_attached} #{session_activity} #{session_last_attached}")
	}
	was := state()
	var machines []struct {
		Machine string
		attention.Overview
	}
	rig.Check(t, json.Unmarshal([]byte(s.CLI("", "overview", s.machine, "--json").Succeeds()), &machines))
	var cards []string
	for _, card := range machines[0].Sessions {
		text := fmt.Sprintf("%s %s %d %s", card.Name, card.Command, card.Attached, card.Preview[max(len(card.Preview)-2, 0):])
		if card.NeedsYou != nil {
			text += fmt.Sprint(" ", card.NeedsYou.Reason, " ", card.Window)
		}
		cards = append(cards, text)
	}
	rig.WantEqual(t, "the sessions", strings.Join(cards, "\n"),
		"<b>rings cat 0 [failed] bell "+bell+"\nagent cat 1 [step 4 Proceed?] quiet @0\nidle bash 0 [$]\nused bash 1 [42 $]")
	rig.WantEqual(t, "tmux's flags, sizes and clients", state(), was)
	rig.WantEqual(t, "tmux processes for a first look", runs(), before+2)
}

func watchersShareReadings(s script, runs func() int) {
	before := runs()
	var watchers errgroup.Group
	// The last reading has to lapse first.
	last := rig.Must(s.API.Overview(s.t.Context(), s.machine))(s.t).Time
	for range 20 {
		watchers.Go(func() error {
			for {
				overview, err := s.API.Overview(s.t.Context(), s.machine)
				if err != nil || overview.Time.After(last) {
					return err
				}
			}
		})
	}
	rig.Check(s.t, watchers.Wait())
	// A reading takes one process while nothing changes, and lasts a second.
	seconds := rig.Must(s.API.Overview(s.t.Context(), s.machine))(s.t).Time.Sub(last).Seconds()
	if used := runs() - before; used > 1+int(seconds) {
		s.t.Fatalf("%d tmux processes in %v s", used, seconds)
	}
}

func marksClearAndReturn(s script) {
	t, tmux := s.t, s.tmux
	s.send("agent", "y")
	s.WaitMark(s.machine, "agent", "")

	tab := s.Attach(s.machine, "<b>rings")
	bell := s.WaitMark(s.machine, "<b>rings", attention.Bell).Window
	see := func(card attention.Session) {
		tab.Send(api.Request{Type: "seen", Window: &card.Window})
		s.WaitMark(s.machine, "<b>rings", "")
	}
	see(s.Card(s.machine, "<b>rings"))
	rig.WantEqual(t, "tmux's flag after an observer's look", tmux.Format(bell.String(), "#{window_bell_flag}"), "1")

	// The flag is up already, and the current window never gets one.
	tmux.Run("send-keys", "-t", bell.String(), "C-g", "Enter")
	see(s.WaitMark(s.machine, "<b>rings", attention.Bell))
	tmux.Run("send-keys", "-t", "<b>rings:0", `printf '\033]9;Tests %s\a\a' passed`, "Enter")
	card := s.WaitMark(s.machine, "<b>rings", attention.Notification)
	rig.WantEqual(t, "the text", card.NeedsYou.Text, "Tests passed")
	tab.TakeOver(0, 0)
	tab.Type(card.Pane.String(), "x")
	s.WaitMark(s.machine, "<b>rings", "")
}

func TestOverviewListsEveryMachine(t *testing.T) {
	t.Parallel()
	s, machine, tmux := local(t)
	tmux.NewShell("calm")
	tmux.NewSession("rings", `printf '\a'; exec cat`)
	s.AddMachine("away", tmux)
	s.WaitMark(machine, "rings", attention.Bell)

	listing := s.CLI("", "overview")
	if rows := strings.Split(listing.Succeeds(), "\n"); len(rows) != 4 || !strings.HasSuffix(rows[1], "bell") || !strings.Contains(listing.Output(), "away") {
		t.Fatalf("the listing is:\n%s", listing.Output())
	}
	s.CLI("", "overview", "away").Fails(string(problem.Unreachable))
}
