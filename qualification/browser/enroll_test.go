package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAddMachineWithWhatThePageShows(t *testing.T) {
	t.Parallel()
	tmux, sshd := rig.NewTmux(t), rig.NewSSHD(t)
	pane := tmux.NewShell("build")
	p := SignIn(t, rig.NewServer(t), Desktop)

	p.WaitText("No Machines yet")
	p.Click("Add Machine")
	p.Fill("Name", "attic")
	p.Fill("Account", rig.Account(t))
	p.ClickOn("DisclosureTriangle", "Advanced")
	p.Fill("tmux socket", tmux.Socket)
	p.Fill("tmux path", tmux.Binary)
	p.Click("Continue")
	p.WaitFor("dialog", "Connect attic")

	copied := func(what string) string {
		p.Click("Copy " + what)
		p.WaitFor("button", "Copied "+what)
		text := p.Clipboard()
		p.WaitText(text)
		return text
	}
	// The command runs as shown; only the test's own sshd and state come from outside it.
	env := []string{"OWLMUX_SSHD=" + sshd.Addr(), "OWLMUX_STATE=" + rig.TempDir(t)}
	start := func(command string) *rig.Process {
		words := strings.Fields(command)
		return rig.Start(t, env, words[0], words[1:]...)
	}
	enrollCommand, runCommand, _ := strings.Cut(copied("command"), " && ")

	enroll := start(enrollCommand)
	rig.Must(fmt.Fprintln(enroll.Stdin, copied("token")))(t)
	enroll.WaitFor("Press Enter")
	p.WaitText("Token accepted")
	rig.Check(t, sshd.Authorize(copied("key line")))
	rig.Must(fmt.Fprintln(enroll.Stdin, "yes"))(t)
	enroll.Succeeds()
	p.WaitText("Waiting for the relay to run")

	relay := start(runCommand)
	p.WaitText("The Machine is online.")
	p.Click("Done")
	p.WaitDescription("button", "attic", "online")
	p.OpenSession("build")
	p.WaitScreen(tmux, pane, "$")

	p.Click("Machines")
	relay.Interrupt()
	p.WaitDescription("button", "attic", "offline")
	p.WaitText("The relay is not connected")
}
