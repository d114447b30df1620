package qualification

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestFateIsReportedByTheMachine(t *testing.T) {
	s, machine, tmux := local(t)
	tmux.NewShell("first")
	tmux.NewShell("second")
	tmux.NewShell("third")
	first := s.Session(machine, "first").Identity

	tab := s.Attach(machine, "first")
	tmux.Run("detach-client", "-s", "first")
	tab.WaitEnd(problem.Detached)

	// tmux moves our client to another session, which the tab must not follow.
	tab = s.Attach(machine, "second")
	tmux.Run("switch-client", "-c", tmux.Run("list-clients", "-F", "#{client_name}"), "-t", "third")
	tab.WaitEnd(problem.Detached)
	tmux.Run("set", "-g", "detach-on-destroy", "off")
	tab = s.Attach(machine, "second")
	tmux.Run("kill-session", "-t", "second")
	tab.WaitEnd(problem.Ended)
	rig.WantEqual(t, "clients", tmux.Clients(), 0)

	// A missing socket is not the end of a session.
	pid := rig.Must(strconv.Atoi(tmux.Format("first", "#{pid}")))(t)
	rig.Check(t, os.Remove(tmux.Socket))
	s.Open(machine, first).WaitEnd(problem.Unreachable)
	rig.Check(t, syscall.Kill(pid, syscall.SIGUSR1))
	rig.Eventually(t, "the socket is back", func() bool { _, err := tmux.Try("-N", "has-session"); return err == nil })

	tab = s.Attach(machine, "first")
	tmux.Run("kill-server")
	tab.WaitEnd(problem.Ended)

	// The new server has a session with the same id and name.
	tmux.NewShell("first")
	rig.WantEqual(t, "id", s.Session(machine, "first").ID, first.ID)
	s.Open(machine, first).WaitEnd(problem.Replaced)
	rig.WantEqual(t, "when the new session was last attached", tmux.Format("first", "#{session_last_attached}"), "")
}

func TestAttachingLeavesTmuxAsItWas(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("work")
	tmux.Run("set-environment", "-t", "work", "SSH_AUTH_SOCK", "/the/agent")
	settings := func() string {
		return tmux.Run("show-environment", "-t", "work", ";", "show-options", "-s", ";", "show-options", "-gH", ";", "show-options", "-H", "-t", "work", ";",
			"show-options", "-w", "-t", pane, ";", "list-keys", ";", "list-buffers")
	}
	before := settings()
	tab := s.Attach(machine, "work")
	tab.TakeOver(100, 30)
	tab.Paste(pane, "pasted")
	tab.WaitText(pane, "pasted")
	tab.Close()
	rig.Eventually(t, "our client has left", func() bool { return tmux.Clients() == 0 })
	rig.WantEqual(t, "tmux's settings", settings(), before)
}
