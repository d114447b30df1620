package browser

import (
	"os"
	"os/exec"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

const machineMenu = "Machine actions"

func (m managed) lifecycle() {
	m.Click("Machines")
	rename := func(from, to string) {
		m.t.Helper()
		m.pick(machineMenu, "Rename", "Rename "+from)
		m.Fill("Name", to)
		m.finish("Rename")
		m.WaitFor("heading", to)
	}
	tab := m.attach(m.node.API.Key)
	rename("attic", markup)

	m.pick(machineMenu, "Attachment limit", "Attachment limit of "+markup)
	m.set("Attachments at once", "5")
	m.finish("Save")
	m.WaitText("5 attached at most")

	m.pick(machineMenu, "Disable", "Disable "+markup+"?")
	m.Fill("Reason", "repairs")
	m.finish("Disable")
	tab.WaitEnd(problem.Unreachable)
	m.WaitText("This Machine is disabled")
	m.WaitDescription("button", markup, "disabled")
	rig.WantEqual(m.t, "the reason", m.read("audit?action=machine.disable", "reason"), `["repairs"]`)
	m.Click(machineMenu)
	m.look("a disabled Machine")
	m.Click("Enable")
	m.WaitFor("button", "work")
	rename(markup, "attic")
}

func (m managed) proxyOnly() {
	const name = "it's 100% $HOME"
	m.Click("Add Machine")
	m.Fill("Name", name)
	m.ClickOn("DisclosureTriangle", "Advanced")
	m.ClickOn("checkbox", "Proxy-only")
	m.look("adding a proxy-only Machine")
	m.Click("Continue")
	waitWithin(m.Page, "dialog", "no key to authorize")
	rig.WantEqual(m.t, "the server's script is shown", strings.Contains(m.Text(), "install.sh"), false)
	rig.WantEqual(m.t, "the command", m.textOf("[data-copy='manual command']"), "owlmux-relay enroll --server "+m.node.URL+" && owlmux-relay service install")
	m.finish("Close")
	m.pick(machineMenu, "New token", "New token for "+name)
	m.Click("Continue")
	m.WaitFor("dialog", "Connect "+name)

	sshd, state := rig.NewSSHD(m.t), rig.TempDir(m.t)
	enroll := rig.Start(m.t, nil, "owlmux-relay", "enroll", "--server", m.owner.URL, "--state", state, "--sshd", sshd.Addr())
	rig.Must(enroll.Stdin.Write([]byte(m.textOf("[data-copy=token]") + "\nyes\n")))(m.t)
	enroll.Succeeds()
	refusals := m.watchRefusals()
	rig.Start(m.t, nil, "owlmux-relay", "run", "--state", state)
	m.finish("Done")
	m.WaitFor("heading", "Connect with ssh")
	m.look("a proxy-only Machine")

	// The line runs as shown, and gets as far as sshd's refusal of a stranger.
	line := strings.Replace(m.textOf("[data-copy='ssh command']"), "ssh ",
		"ssh -F none -o BatchMode=yes -o IdentityFile=none -o IdentityAgent=none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null ", 1)
	ssh := exec.CommandContext(m.t.Context(), "sh", "-c", line)
	ssh.Env = rig.Environment("OWLMUX_API_KEY="+m.node.API.Key, "PATH="+rig.BinDir()+":"+os.Getenv("PATH"), "SHELL=/bin/sh")
	if output, _ := ssh.CombinedOutput(); !strings.Contains(string(output), "Permission denied (publickey)") {
		m.t.Fatalf("%s\ngave:\n%s", line, output)
	}

	m.Click("Overview")
	m.WaitText("1 session")
	waitTextGone(m.Page, name)
	rig.WantEqual(m.t, "the refused requests", refusals(), "")
	m.Click("Machines")
	m.pick(machineMenu, "Remove", "Remove "+name+"?")
	m.finish("Remove")
	m.WaitFor("heading", "attic")
}

func (m managed) credentials() {
	keyLine := func() string { return m.textOf("[data-copy='key line']") }
	m.show("SSH credentials")
	m.Click("Generate")
	m.Fill("Name", markup)
	m.Type("\n")
	m.WaitFor("dialog", "The key line of "+markup)
	m.finish("Done")

	m.Click("Machines")
	m.pick(machineMenu, "Change credential", "Change the credential of attic")
	m.WaitFor("button", "Copy key line")
	m.Click("Test and change")
	waitWithin(m.Page, "dialog .alert", "authorized_keys")
	m.look("a failed proof")
	rig.Check(m.t, m.attic.SSHD.Authorize(keyLine()))
	m.finish("Test and change")
	rig.WantEqual(m.t, "the credential", m.node.Machine("attic").Credential, markup)
	m.WaitFor("button", "work")

	m.show("SSH credentials")
	m.pick("Actions for "+markup, "Rename", "Rename "+markup)
	m.Fill("Name", "lab")
	m.finish("Rename")
	m.pick("Actions for lab", "Make default", "Make lab the default?")
	m.finish("Make default")
	m.pick("Actions for default", "Retire", "Retire default?")
	m.finish("Retire")

	// A Machine that cannot be moved holds a rotation up, until it gets a token for the replacement.
	m.node.CLI("", "machines", "add", "cellar", "--user", "me").Succeeds()
	m.pick("Actions for lab", "Rotate", "Rotate lab?")
	m.Click("Start")
	m.WaitFor("button", "Copy key line")
	rig.Check(m.t, m.attic.SSHD.Authorize(keyLine()))
	m.Click("Move 2 Machines")
	m.WaitFor("button", "Try again")
	waitWithin(m.Page, "dialog", "1 left")
	waitWithin(m.Page, ".rotating .message", "cellar")
	m.look("a rotation")
	m.finish("Close")
	m.WaitText("being replaced by lab-2")
	m.Resize(Phone)
	m.look("the credentials")

	m.Click("Machines")
	m.Click("cellar")
	m.WaitFor("heading", "cellar")
	m.pick(machineMenu, "New token", "New token for cellar")
	m.ClickOn("DisclosureTriangle", "Advanced")
	m.set("SSH credential", "lab-2 (default)")
	m.Click("Continue")
	m.finish("Close")
	m.show("SSH credentials")
	m.pick("Actions for lab", "Continue rotation", "Rotating lab")
	m.finish("Retire lab")

	m.pick("Actions for lab-2", "Reset the default", "Reset the default?")
	m.Click("Reset")
	m.finish("Done")
	rig.WantEqual(m.t, "the credentials", m.read("credentials", "default", "machines"), "[true,0] [false,2]")
}
