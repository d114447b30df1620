package team

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func (o *office) rebind(t *testing.T) {
	ctx, b := t.Context(), o.b.In(t)
	m := o.a.In(t).AddMachine("r", o.machine.Tmux)
	logins, link := countLogins(t, m), rig.NewProxy(t, "tcp", o.a.API.URL.Host)
	m.ServerURL = "http://" + link.Addr
	m.Connect()
	tab := b.Attach("r", "work")
	next := decoded[catalog.Credential](t, b.CLI("", "credentials", "add", "next").Succeeds())
	rig.WantEqual(t, "its line", b.CLI("", "credentials", "show", "NEXT").Succeeds(), next.AuthorizedKey+"\n")

	b.CLI("", "machines", "rebind", "r", "next").Fails("[ssh_denied]", next.Fingerprint)
	tab.TakeOver(0, 0)
	rig.WantEqual(t, "the credential", b.Machine("r").Credential, "default")

	// From here on only the new key is let in, and the relay's way back is held up.
	rig.Check(t, m.SSHD.Authorize(next.AuthorizedKey))
	link.Steer("")
	b.CLI("", "machines", "rebind", "r", "next").Succeeds()
	wantEnding(tab, attachments.MachineRebound)
	for _, node := range o.Nodes {
		if _, err := node.API.Sessions(ctx, "r"); problem.From(err).Wait() == 0 {
			t.Errorf("%s answered %v, and not when to try again", node.Name, err)
		}
	}
	link.Steer(o.a.API.URL.Host)
	b.WaitOnline("r", 1)
	b.Attach("r", "work")
	b.CLI("", "credentials", "retire", "next").Fails("[conflict]", "in use")

	// However often it is asked, sshd sees few failures.
	before := logins.Load()
	rig.Eventually(t, "rebinding is put off", func() bool {
		_, err := b.API.Rebind(ctx, "r", "default")
		return problem.Is(err, problem.RateLimited) || logins.Load() > before+3
	})
	rig.WantEqual(t, "at most three failed", logins.Load() <= before+3, true)
	b.CLI("", "machines", "remove", "r").Succeeds()
	b.CLI("", "credentials", "retire", "next").Succeeds()
}

func (o *office) rotateCredential(t *testing.T) {
	b := o.b.In(t)
	b.AddMachine("unenrolled", o.machine.Tmux)
	type progress struct {
		Replacement catalog.Credential
		Rebound     []string
		Left        []struct{ Problem problem.Problem }
		Retired     bool
	}
	rotate := func(status int) (p progress, summary string) {
		run := b.CLI("", "credentials", "rotate", "default", "--json")
		rig.WantEqual(t, "exit status", run.Wait(), status)
		p = decoded[progress](t, run.Stdout())
		summary = fmt.Sprint(p.Replacement.Name, p.Rebound, p.Retired)
		for _, left := range p.Left {
			summary += " " + string(left.Problem.Code)
		}
		return p, summary
	}
	first, summary := rotate(2)
	rig.WantEqual(t, "the first round", summary, "default-2[] false ssh_denied unreachable")
	rig.Check(t, o.machine.SSHD.Authorize(first.Replacement.AuthorizedKey))
	_, summary = rotate(2)
	rig.WantEqual(t, "the second", summary, "default-2[m] false unreachable")

	invitation := decoded[catalog.Invitation](t, b.CLI("", "machines", "reenroll", "unenrolled", "--credential", "default-2").Succeeds())
	rig.WantEqual(t, "the line", invitation.AuthorizedKey, first.Replacement.AuthorizedKey)
	last := b.CLI("", "credentials", "rotate", "default").Succeeds()
	rig.WantEqual(t, "it says which line to delete", strings.Contains(last, o.machine.Invitation.AuthorizedKey), true)
	b.CLI("", "credentials", "rotate", "default").Fails("[not_found]")
	b.CLI("", "sessions", "list", "m", "--retry-for", "1m").Succeeds()

	b.CLI("", "credentials", "reset").Succeeds()
	b.CLI("", "credentials", "rename", "default-3", "spare").Succeeds()
	b.CLI("", "credentials", "default", "default-2").Succeeds()
	listed := decoded[[]catalog.Credential](t, b.CLI("", "credentials", "list", "--json").Succeeds())
	rig.WantEqual(t, "the list", fmt.Sprintln(len(listed), listed[0].Default, listed[0].Machines, listed[1].Name), "2 true 2 spare\n")
	rig.WantEqual(t, "the audit", strings.ReplaceAll(story(t, b, audit.Filter{Action: "credential"}), "api-key:credential.", ""),
		"add, retire, rotate, retire, add, rename, default")
}

func TestTheLocalMachineKeepsWhatAnAdminDecided(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("work")
	// A start that waited for the Machine would take two hours.
	s, name := rig.NewLocalServer(t, tmux, "--lease-ttl", "1h")
	restart := func(want string) {
		t.Helper()
		s.Interrupt()
		s.Start()
		all := rig.Must(s.API.Machines(t.Context()))(t)
		rig.WantEqual(t, "Machines", fmt.Sprint(len(all), " ", all[0].Name, " ", all[0].State, " ", all[0].Credential), want)
	}
	works := func() { s.CLI("", "sessions", "list", "here", "--retry-for", "1m").Succeeds() }

	s.CLI("", "machines", "rename", name, "here").Succeeds()
	rig.Script(t, []string{"OWLMUX_DATA=" + s.Data}, "", rig.Manual(t, "docs/machines.md", "Rotating a credential", "sh")[0]).Succeeds()
	works()
	authorized := string(rig.Must(os.ReadFile(filepath.Join(s.Data, "sshd", "authorized_keys")))(t))
	rig.WantEqual(t, "the private sshd's keys", authorized, s.CLI("", "credentials", "show", "default-2").Succeeds())
	s.CLI("", "machines", "disable", "here").Succeeds()
	restart("1 here disabled default-2")
	s.CLI("", "machines", "enable", "here").Succeeds()
	works()

	s.CLI("", "machines", "disable", "here").Succeeds()
	s.CLI("", "machines", "reenroll", "here").Succeeds()
	restart("1 here disabled default-2")
	s.CLI("", "machines", "enable", "here").Succeeds()
	s.CLI("", "machines", "reenroll", "here", "--proxy-only").Succeeds()
	restart("1 here pending ")
	s.CLI("", "machines", "reenroll", "here", "--no-proxy-only", "--user", "someone-else").Succeeds()
	restart("1 here active default-2")
	works()
}
