package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// machine is an sshd, a tmux and a relay that dials the load balancer.
type machine struct {
	name, state string
	panes       []*pane
	relays      []*rig.Process
}

// pane is a session's only pane. Its program keeps what it reads, and shows it.
type pane struct {
	name, machine  string
	id             tmuxctl.PaneID
	session        tmuxhost.Identity
	firstProcesses string

	t    testing.TB
	tmux *rig.Tmux
	file string
}

func (c *cluster) addMachine(name string, sessions int) *machine {
	m := newMachine(c.t, c.api, name, sessions)
	c.machines = append(c.machines, m)
	return m
}

func newMachine(t testing.TB, client api.Client, name string, sessions int) *machine {
	tmux, sshd := rig.NewTmux(t), rig.NewSSHD(t)
	m := &machine{name: name, state: rig.TempDir(t)}
	for i := range sessions {
		m.panes = append(m.panes, newPane(t, tmux, name, fmt.Sprintf("%s-%d", name, i)))
	}

	spec := catalog.Spec{Name: name, User: rig.Account(t), TmuxSocket: tmux.Socket, Tmux: tmux.Binary}
	var invitation catalog.Invitation
	patiently(t, func(ctx context.Context) (err error) {
		invitation, err = client.AddMachine(ctx, spec)
		return err
	})
	rig.Check(t, sshd.Authorize(invitation.AuthorizedKey))
	rig.Run(t, nil, string(invitation.Token), "owlmux-relay", "enroll", "--server", client.URL.String(), "--state", m.state,
		"--sshd", sshd.Addr(), "--confirm-ready", "--expected-host-key-sha256", ssh.FingerprintSHA256(sshd.HostKey())).Succeeds()
	m.startRelay(t).WaitFor("relay connected")

	var listed []tmuxhost.Session
	patiently(t, func(ctx context.Context) (err error) {
		listed, err = client.Sessions(ctx, name)
		return err
	})
	for _, p := range m.panes {
		p.session = listed[slices.IndexFunc(listed, func(s tmuxhost.Session) bool { return s.Name == p.name })].Identity
	}
	return m
}

func (m *machine) startRelay(t testing.TB) *rig.Process {
	relay := rig.Start(t, nil, "owlmux-relay", "run", "--state", m.state, "--log-level", "debug")
	m.relays = append(m.relays, relay)
	return relay
}

// patiently repeats a call while it is told to, since a busy host can cost a node its short lease.
func patiently(t testing.TB, call func(context.Context) error) {
	var err error
	rig.Eventually(t, "the cluster answers", func() bool {
		err = call(t.Context())
		return err == nil || problem.From(err).RetryAfter == 0 && !problem.Is(err, problem.Unreachable)
	})
	rig.Check(t, err)
}

func newPane(t testing.TB, tmux *rig.Tmux, machine, name string) *pane {
	p := &pane{t: t, tmux: tmux, name: name, machine: machine, file: filepath.Join(tmux.Dir, name)}
	id := tmux.NewSession(name, fmt.Sprintf("stty raw -echo; : >%[1]s; printf recording; exec tee -a %[1]s", p.file))
	tmux.WaitFor(id, "recording")
	rig.Check(t, p.id.UnmarshalText([]byte(id)))
	p.firstProcesses = p.processes()
	return p
}

// processes names the tmux server, the session and the program, or says why it cannot.
func (p *pane) processes() string {
	out, _ := p.tmux.Try("display-message", "-p", "-t", p.id.String(), "server #{pid}, session #{session_id}, program #{pane_pid}, dead #{pane_dead}")
	return out
}

func (p *pane) received() string { return string(rig.Must(os.ReadFile(p.file))(p.t)) }

// hasReadAfter reports whether the program has lately read a token above this one.
func (p *pane) hasReadAfter(token history.Token) bool {
	text := p.received()
	return slices.ContainsFunc(history.Tokens(text[max(len(text)-200, 0):]), func(read history.Token) bool { return read > token })
}
