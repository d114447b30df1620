package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// Not parallel: the lease is short, and must not lapse for want of a core.
func TestReattachAfterEachPartIsKilled(t *testing.T) {
	database, tmux := rig.NewPostgres(t), rig.NewTmux(t)
	pane := tmux.NewShell("work")
	pid := tmux.Format(pane, "#{pane_pid}")
	server := rig.NewServer(t, append([]string{"--database-url", database.URL}, rig.ShortLease...)...)
	machine := server.NewMachine("attic", tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("work")

	work := func(marker string) {
		t.Helper()
		p.TakeControl()
		waitFitted(p, tmux, pane)
		p.Type("echo " + marker + "=$$\n")
		p.WaitScreen(tmux, pane, fmt.Sprintf("\n%s=%s\n$", marker, pid))
	}
	work("start")

	for _, part := range []struct {
		name          string
		kill, restart func()
	}{
		{"server", func() { server.Kill() }, server.Start},
		{"relay", func() { machine.Relay.Kill() }, machine.StartRelay},
		{"database", database.Kill, database.Start},
	} {
		t.Logf("killing the %s", part.name)
		last, epoch := p.Screen(pane), server.Machine("attic").Epoch
		part.kill()
		p.WaitFor("region", "Detached")
		p.WaitFor("button", "Detached work attic")

		// The pane moves on, and the tab must neither follow nor lose what it had.
		tmux.Run("send-keys", "-t", pane, "echo without the "+part.name, "Enter")
		p.Type("stale\n")
		p.WaitText("Not sent")
		if screen := p.Screen(pane); screen != last {
			t.Fatalf("the detached tab went from\n%s\nto\n%s", last, screen)
		}

		part.restart()
		server.WaitOnline("attic", epoch)
		p.Click("Reattach")
		p.WaitScreen(tmux, pane, "\nwithout the "+part.name)
		work(part.name)
		if screen := tmux.Screen(pane); strings.Contains(screen, "stale") {
			t.Fatalf("keys typed while detached arrived:\n%s", screen)
		}
	}
}

func TestNewSessionFromAnEndedOne(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	pane := tmux.NewSession("doomed", "echo last words; exec cat")
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("doomed")
	p.WaitScreen(tmux, pane, "last words")

	tmux.Run("kill-session", "-t", "doomed")
	p.WaitText("This session has ended")
	if screen := p.Screen(pane); screen != "last words" {
		t.Fatalf("the tab's last screen is %q", screen)
	}

	p.Click("New session")
	p.WaitFor("button", "You have control")
	tabs := p.Tabs()
	fresh := tmux.Format("="+tabs[len(tabs)-1]+":", "#{pane_id}")
	p.WaitScreen(tmux, fresh, "$")
	p.Type("echo $((6*7))\n")
	p.WaitScreen(tmux, fresh, "\n42")
	if sessions := strings.Fields(tmux.Run("list-sessions", "-F", "#S")); len(sessions) != 2 {
		t.Fatalf("the sessions are %q", sessions)
	}
}
