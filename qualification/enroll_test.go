package qualification

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSecondMachineInThreeSteps(t *testing.T) {
	s, _, _ := local(t)
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("build")

	// 1. Add the Machine.
	m := s.AddMachine("far away/1", tmux)
	rig.WantEqual(t, "state", s.Machine(m.Name).State, catalog.Pending)

	// 2. Run the relay, and paste the token.
	enroll := rig.Start(t, nil, "owlmux-relay", m.EnrollArgs()...)
	fmt.Fprintf(enroll.Stdin, "  %s \r\n", strings.ToUpper(string(m.Invitation.Token)))
	enroll.WaitFor(m.Invitation.AuthorizedKey)
	enroll.WaitFor(ssh.FingerprintSHA256(m.SSHD.HostKey()))
	rig.WantEqual(t, "state", s.Machine(m.Name).State, catalog.Verifying)

	// Confirming too early is explained, and costs nothing.
	fmt.Fprintln(enroll.Stdin, "yes")
	enroll.WaitFor("authorized_keys holds the OwlMux key")
	rig.WantEqual(t, "state", s.Machine(m.Name).State, catalog.Verifying)

	// 3. Authorize the key, and confirm.
	rig.Check(t, m.SSHD.Authorize(m.Invitation.AuthorizedKey))
	fmt.Fprintln(enroll.Stdin, "yes")
	enroll.Succeeds()
	m.StartRelay()

	tab := s.Attach(m.Name, "build")
	tab.TakeOver(0, 0)
	tab.Type(pane, "echo $((6*7))\r")
	tab.WaitText(pane, "42")
	rig.WantEqual(t, "the state's mode", rig.Must(os.Stat(filepath.Join(m.State, "relay.json")))(t).Mode(), 0o600)

	s.CLI("", "machines", "remove", m.Name).Succeeds()
	tab.WaitEnd(problem.NotFound)
	m.Relay.WaitFor("does not accept this relay's key")
	rig.WantEqual(t, "the pane after removal", tmux.Format(pane, "#{pane_dead}"), "0")
}

func TestBadEnrollments(t *testing.T) {
	db := rig.NewPostgres(t)
	s := rig.NewServer(t, "--database-url", db.URL)
	tmux := rig.NewTmux(t)
	other := s.NewMachine("other", tmux)
	m := s.AddMachine("m", tmux)
	token := string(m.Invitation.Token)
	stopped := rig.NewSSHD(t)
	rig.Check(t, stopped.Stop())

	// None of these may use up the token.
	m.Enroll("").Fails("no token was given")
	m.Enroll(token[:len(token)-1]).Fails("not an enrollment token", "Copy it again")
	m.Enroll(string(tunnel.NewToken(m.Invitation.ID))).Fails("mistyped", "Copy it again")
	m.Enroll(token, "--sshd", "sshd.invalid:22").Fails("not a loopback address", "127.0.0.1:22")
	m.Enroll(token, "--sshd", "0.0.0.0:"+strings.TrimPrefix(m.SSHDAddr, "127.0.0.1:")).Fails("not a loopback address")
	m.Enroll(token, "--sshd", stopped.Addr()).Fails("sshd does not answer", "start it")
	m.Enroll(token, "--sshd", other.SSHDAddr).Fails("not the one expected")
	m.Enroll(token, "--expected-host-key-sha256", "").Fails("needs --expected-host-key-sha256")
	m.Enroll(token, "--server", "http://"+stopped.Addr()).Fails("cannot reach", "check the address")
	m.Enroll(token, "--server", s.URL+"/wrong").Fails("exact URL")
	m.Enroll(token, "--state", other.State).Fails("another Machine", "still good")
	rig.Run(t, nil, "", "owlmux-relay", "run", "--state", m.State).Fails("no relay is enrolled", "owlmux-relay enroll")
	rig.WantEqual(t, "state", s.Machine("m").State, catalog.Pending)

	m.Enroll(token).Fails("sshd refused the login", "machines reenroll")
	rig.Check(t, m.SSHD.Authorize(m.Invitation.AuthorizedKey))
	m.Enroll(token).Fails("already been used", "machines reenroll")

	token = string(rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).Token)
	rig.Must(db.Pool().Exec(t.Context(), `UPDATE machines SET token_expires_at = now() WHERE name = 'm'`))(t)
	m.Enroll(token).Fails("has expired", "15 minutes")

	// A stray blank line accepts no host key.
	token = string(rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).Token)
	rig.Run(t, nil, token+"\n\n", "owlmux-relay", m.EnrollArgs()...).Fails("nobody is there to confirm")
	s.CLI("", "sessions", "list", "m").Fails("has not finished enrolling", "re-enroll")

	// A newer token voids an enrollment that is waiting for its confirmation.
	overtaken := rig.Start(t, nil, "owlmux-relay", m.EnrollArgs()...)
	fmt.Fprintln(overtaken.Stdin, rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).Token)
	overtaken.WaitFor("Press Enter")
	token = string(rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).Token)
	fmt.Fprint(overtaken.Stdin, "yes\nno\n")
	overtaken.Fails("re-enrolled or removed meanwhile")

	m.Enroll("\n'"+token+"'\r\n", "--server", s.URL+"/", "--sshd", strings.Replace(m.SSHDAddr, "127.0.0.1", "localhost", 1)).Succeeds()
	m.StartRelay()
	m.Enroll(token).Fails("already been used")
	rig.WantEqual(t, "the other Machine is online", s.Machine("other").Online, true)

	s.CLI("", "machines", "add", "M", "--user", "x").Fails("exists already", "conflict")
	s.CLI("", "machines", "add", "a\nb", "--user", "x").Fails("control characters")
	s.CLI("", "machines", "add", "n", "--user", "x", "--tmux", "tmux").Fails("not a full path")
}

func TestChangedHostKeyIsRefusedUntilReenrollment(t *testing.T) {
	s := rig.NewServer(t)
	tmux := rig.NewTmux(t)
	tmux.NewShell("work")
	m := s.AddMachine("m", tmux)
	port := rig.NewProxy(t, "tcp", m.SSHDAddr)
	m.SSHDAddr = port.Addr
	m.Connect()
	tab := s.Attach("m", "work")

	m.SSHD = rig.NewSSHD(t)
	rig.Check(t, m.SSHD.Authorize(m.Invitation.AuthorizedKey))
	port.Redirect(m.SSHD.Addr())
	tab.Wait("it ends", func(v *rig.View) bool { return v.End != nil })
	s.CLI("", "sessions", "list", "m").Fails("host_key_changed", "re-enroll")

	oldRelay := m.Relay
	m.Invitation = rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t)
	m.Connect()
	oldRelay.WaitFor("does not accept this relay's key")
	s.Attach("m", "work")
}

func TestSSHDDownIsToldFromOffline(t *testing.T) {
	s := rig.NewServer(t)
	m := s.NewMachine("m", rig.NewTmux(t))
	rig.Check(t, m.SSHD.Stop())
	s.CLI("", "sessions", "list", "m").Fails("sshd_down", "Start sshd")
	m.Relay.Kill()
	rig.Eventually(t, "it is offline", func() bool { return !s.Machine("m").Online })
	s.CLI("", "sessions", "list", "m").Fails("unreachable", "owlmux-relay status")
}

func TestRelayIsBoundToItsOriginAndCannotDisplaceALiveOne(t *testing.T) {
	s := rig.NewServer(t)
	m := s.NewMachine("m", rig.NewTmux(t))
	rig.Start(t, nil, "owlmux-relay", "run", "--state", m.State).WaitFor("Another connection holds this Machine")
	rig.WantEqual(t, "epoch", s.Machine("m").Epoch, 1)
	m.Relay.Kill()
	s.WaitOnline("m", 1)

	public := rig.NewServer(t, "--public-url", "https://owl.example/")
	far := public.AddMachine("far", rig.NewTmux(t))
	rig.Check(t, far.SSHD.Authorize(far.Invitation.AuthorizedKey))
	far.Enroll(string(far.Invitation.Token)).Fails(`this Deployment is "owl.example"`)
}

func TestUnusableTmuxIsExplained(t *testing.T) {
	s := rig.NewServer(t)
	tmux := rig.NewTmux(t)
	fake := func(script string) string {
		path := filepath.Join(rig.TempDir(t), "it's tmux")
		rig.Check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
		return path
	}
	rig.Check(t, os.WriteFile(tmux.Socket, nil, 0o600))
	const current = `[ "$1" = -V ] && exec echo tmux 3.4; `
	for i, c := range []struct{ binary, code, advice string }{
		{"/nonexistent/tmux", "tmux_missing", "Install it"},
		{fake("echo tmux 3.1c"), "tmux_too_old", "needs 3.2a"},
		{fake(current + `case "$*" in *version*) echo 3.0a;; *) echo '-: No such file' >&2; exit 1;; esac`), "tmux_too_old", "running tmux server is 3.0a"},
		{fake(current + "echo protocol version mismatch >&2; exit 1"), "tmux_incompatible", "protocol version mismatch"},
		{fake(current + "echo access not allowed >&2"), "tmux_denied", "account that owns it"},
	} {
		name := fmt.Sprint("m", i)
		s.NewMachine(name, tmux, "--tmux", c.binary)
		s.CLI("", "sessions", "list", name).Fails(c.code, c.advice)
	}
}
