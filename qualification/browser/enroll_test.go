package browser

import (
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
	// The command runs as shown; only the test's own sshd and directories come from outside it.
	term := rig.NewTerminal(t, rig.PasteEnv(rig.TempDir(t), sshd.Addr()), "bash --norc")
	term.Enter(copied("command"))
	term.WaitFor("Press Enter")
	p.WaitText("Token accepted")
	rig.Check(t, sshd.Authorize(copied("key line")))
	term.Enter("")
	p.WaitText("The Machine is online.")
	p.Click("Done")
	p.WaitDescription("button", "attic", "online")
	p.OpenSession("build")
	p.WaitScreen(tmux, pane, "$")

	p.Click("Machines")
	term.Enter("\x03")
	p.WaitDescription("button", "attic", "offline")
	p.WaitText("The relay is not connected")
}
