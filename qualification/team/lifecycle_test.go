package team

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func decoded[T any](t testing.TB, text string) (value T) {
	t.Helper()
	rig.Check(t, json.Unmarshal([]byte(text), &value))
	return value
}

// story is the audit's actions, oldest first.
func story(t testing.TB, s *rig.Server, filter audit.Filter) string {
	var actions []string
	for _, entry := range slices.Backward(rig.Must(s.API.Audit(t.Context(), filter))(t)) {
		actions = append(actions, strings.TrimSpace(entry.Actor+":"+entry.Action+" "+entry.Reason))
	}
	return strings.Join(actions, ", ")
}

// countLogins puts a proxy before a Machine's sshd, and counts the connections to it.
func countLogins(t testing.TB, m *rig.Machine) *atomic.Int64 {
	port, count := rig.NewProxy(t, "tcp", m.SSHDAddr), new(atomic.Int64)
	port.Tap(func() rig.Tap {
		count.Add(1)
		return func(bool, []byte) {}
	})
	m.SSHDAddr = port.Addr
	return count
}

// With an hour's lease, no renewal brings any news. Every command goes through the node that owns nothing.
func TestMachineLifecycle(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "--lease-ttl", "1h")
	t.Run("rename and limit", o.renameAndLimit)
	t.Run("a refusal disturbs nothing", o.refusalDisturbsNothing)
	t.Run("disable and enable", o.disableAndEnable)
	t.Run("disable while enrolling", o.disableWhileEnrolling)
	t.Run("proxy-only", o.proxyOnly)
	t.Run("rebind", o.rebind)
	t.Run("rotate a credential", o.rotateCredential)

	o.b.CLI("", "drain", "a", "--reason", "upgrade").Succeeds()
	o.b.CLI("", "fence", "a").Succeeds()
	rig.WantEqual(t, "orders", story(t, o.b, audit.Filter{Action: "node"}), "api-key:node.drain upgrade, api-key:node.fence")
}

func (o *office) renameAndLimit(t *testing.T) {
	b, tab := o.b.In(t), o.watch(t, o.a, o.a.API.Key)
	b.CLI("", "machines", "rename", "M", " build/1 ").Succeeds()
	b.CLI("", "sessions", "list", "m").Fails("[not_found]")
	b.CLI("", "machines", "rename", "build/1", "..").Fails("[invalid]")
	b.CLI("", "machines", "rename", "build/1", "m").Succeeds()
	b.CLI("", "machines", "limit", "m", "10001").Fails("[invalid]")
	b.CLI("", "machines", "limit", "m", "1").Succeeds()
	o.ask(t, b, b.API.Key).WaitEnd(problem.LimitReached)
	b.CLI("", "machines", "limit", "m", "0").Succeeds()
	tab.TakeOver(0, 0)
}

func (o *office) refusalDisturbsNothing(t *testing.T) {
	ctx, a, tab := t.Context(), o.a.In(t), o.watch(t, o.b, o.a.API.Key)
	a.CLI("", "machines", "token", "m").Fails("[conflict]", "re-enroll")
	a.CLI("", "machines", "reenroll", "m", "--credential", "none").Fails("[not_found]")
	a.CLI("", "machines", "reenroll", "m", "--credential", "default", "--proxy-only").Fails("[invalid]")
	a.CLI("", "machines", "rebind", "m", "none").Fails("[not_found]")
	a.CLI("", "machines", "rebind", "m", "default").Succeeds()
	_, err := holding(o.b, issue(t, a, "warden", access.Admin, "m")).Reenroll(ctx, "m", catalog.Login{User: "root"})
	rig.WantProblem(t, err, problem.Forbidden)
	tab.TakeOver(0, 0)
	rig.WantEqual(t, "epoch", a.Machine("m").Epoch, 1)
}

func (o *office) disableAndEnable(t *testing.T) {
	b, tab := o.b.In(t), o.watch(t, o.b, o.a.API.Key)
	tab.TakeOver(0, 0)
	b.CLI("", "machines", "disable", "m", "--reason", "lost laptop").Succeeds()
	tab.Type(o.pane, "no")
	wantEnding(tab, attachments.MachineDisabled)
	b.CLI("", "machines", "disable", "m").Succeeds()
	o.machine.Relay.WaitFor("Machine is disabled")
	listed := b.Machine("m")
	rig.WantEqual(t, "as listed", fmt.Sprintln(listed.State, listed.Online, listed.Enrolled), "disabled false true\n")
	b.CLI("", "sessions", "list", "m").Fails("[disabled]", "machines enable")
	rig.WantEqual(t, "the overview", b.CLI("", "overview", "--json").Succeeds(), "[]\n")

	// A relay with another key learns nothing of the Machine.
	state := decoded[map[string]any](t, string(rig.Must(os.ReadFile(filepath.Join(o.machine.State, "relay.json")))(t)))
	state["seed"] = make([]byte, 32)
	other := rig.TempDir(t)
	rig.Check(t, os.WriteFile(filepath.Join(other, "relay.json"), rig.Must(json.Marshal(state))(t), 0o600))
	rig.Start(t, nil, "owlmux-relay", "run", "--state", other).WaitFor("does not accept this relay's key")

	b.CLI("", "machines", "enable", "m").Succeeds()
	b.CLI("yes", "pane", "send", "m", "work", "--retry-for", "1m").Succeeds()
	rig.WaitReceived(t, o.received, "yes")
	rig.WantEqual(t, "the audit", story(t, b, audit.Filter{Action: "machine", Machine: "m"}),
		"api-key:machine.add, relay:machine.token_used, relay:machine.activate, api-key:machine.rename, api-key:machine.rename, "+
			"api-key:machine.limit, api-key:machine.limit, api-key:machine.disable lost laptop, api-key:machine.enable")
}

func (o *office) disableWhileEnrolling(t *testing.T) {
	b := o.b.In(t)
	m := b.AddMachine("new", o.machine.Tmux)
	logins := countLogins(t, m)
	m.Authorize()
	b.CLI("", "machines", "rename", "new", "M").Fails("[conflict]")
	b.CLI("", "machines", "disable", "new").Succeeds()
	m.Enroll(string(m.Invitation.Token)).Fails("machines enable", "still good")
	b.CLI("", "machines", "enable", "new").Succeeds()

	enroll := rig.Start(t, nil, "owlmux-relay", m.EnrollArgs()...)
	fmt.Fprintln(enroll.Stdin, m.Invitation.Token)
	enroll.WaitFor("Press Enter")
	b.CLI("", "machines", "disable", "new").Succeeds()
	before := logins.Load()
	fmt.Fprint(enroll.Stdin, "yes\nno\n")
	enroll.Fails("disabled, re-enrolled or removed meanwhile")
	rig.WantEqual(t, "logins while disabled", logins.Load(), before)

	reissue := b.CLI("", "machines", "token", "new")
	reissue.WaitFor("works only after")
	b.CLI("", "machines", "enable", "new").Succeeds()
	m.Enroll(string(decoded[catalog.Invitation](t, reissue.Succeeds()).Token)).Succeeds()
	b.CLI("", "machines", "remove", "new").Succeeds()
}

func (o *office) proxyOnly(t *testing.T) {
	a, b := o.a.In(t), o.b.In(t)
	m := a.AddMachine("vault", o.machine.Tmux, "--proxy-only", "--user", "")
	rig.WantEqual(t, "the line", m.Invitation.AuthorizedKey, "")
	port := rig.NewProxy(t, "tcp", m.SSHDAddr)
	m.SSHDAddr = port.Addr

	// The server checks for itself the host key that the relay read.
	enroll := rig.Start(t, nil, "owlmux-relay", m.EnrollArgs()...)
	fmt.Fprintln(enroll.Stdin, m.Invitation.Token)
	enroll.WaitFor("proxy-only")
	port.Redirect(o.machine.SSHD.Addr())
	fmt.Fprintln(enroll.Stdin, "yes")
	enroll.WaitFor("no longer shows the host key")
	port.Redirect(m.SSHD.Addr())
	fmt.Fprintln(enroll.Stdin, "yes")
	enroll.Succeeds()
	m.StartRelay()

	var dialled atomic.Bool
	port.Tap(func() rig.Tap {
		dialled.Store(true)
		return func(bool, []byte) {}
	})
	for _, command := range []string{
		"sessions list vault", "sessions new vault", "overview vault", "pane capture vault work", "pane send vault work",
		"pane wait vault work --quiet 1s", "links add vault work",
	} {
		b.CLI("x", strings.Fields(command)...).Fails("[proxy_only]", "owlmux-server proxy")
	}
	b.Open("vault", o.work).WaitEnd(problem.ProxyOnly)
	b.CLI("", "machines", "rebind", "vault", "default").Fails("[proxy_only]")
	rig.WantEqual(t, "the overview has it", strings.Contains(b.CLI("", "overview").Output(), "vault"), false)
	rig.WantEqual(t, "the server went to sshd", dialled.Load(), false)
	rig.WantEqual(t, "attachments", story(t, b, audit.Filter{Action: "attachment", Machine: "vault"}), "")

	proxy := b.StartCLI("proxy", "vault")
	_, _ = io.WriteString(proxy.Stdin, "SSH-2.0-test\r\n")
	proxy.WaitFor("SSH-2.0-OpenSSH")
	_, options := rig.SSHOptions(t, m.SSHD, m.SSHD.Addr())
	login := rig.Manual(t, "docs/machines.md", "Proxy-only Machines", "sh", "ssh ", "ssh "+strings.Join(options, " ")+" ", "alice", rig.Account(t))[0]
	env := []string{"SHELL=/bin/sh", "OWLMUX_SERVER=" + b.URL, "OWLMUX_API_KEY=" + b.API.Key}
	rig.WantEqual(t, "the user's own login", rig.Script(t, env, "echo in", login).Succeeds(), "in\n")

	b.CLI("", "machines", "reenroll", "vault", "--no-proxy-only").Fails("[invalid]", "--user")
	m.Invitation = decoded[catalog.Invitation](t, b.CLI("", "machines", "reenroll", "vault", "--no-proxy-only", "--user", rig.Account(t)).Succeeds())
	m.Connect()
	b.Session("vault", "work")
	b.CLI("", "machines", "remove", "vault").Succeeds()
}
