package team

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestRotatingAStoredSecretLosesNothing(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("work")
	s := rig.NewServer(t)
	s.NewMachine("m", tmux)
	callers := []string{
		issue(t, s, "ada", access.Viewer), remember(t, s, s.API.Key).secret(),
		rig.Must(s.API.AddLink(t.Context(), "m", api.NewLink{Session: "work"}))(t).Token,
	}
	secret, next := filepath.Join(s.Data, "secret"), filepath.Join(s.Data, "secret.new")
	read := func() string { return string(rig.Must(os.ReadFile(secret))(t)) }
	old := read()
	s.CLI("", "secret", "rotate").Fails("every node must be stopped")
	s.CLI("", "secret", "rotate", "--data", filepath.Join(s.Data, "typo")).Fails("holds no database")
	s.Interrupt()
	manual := rig.Manual(t, "docs/operations.md", "Rotating the secret", "sh", "/var/lib/owlmux", s.Data)
	output := rig.Script(t, []string{"OWLMUX_REASON=yearly"}, "", manual[0]).Succeeds()
	rotated := read()
	rig.WantEqual(t, "it is new, and not shown", rotated != old && !strings.Contains(output, strings.TrimSpace(rotated)), true)

	// What a crash leaves after the commit, and what one leaves before it.
	for _, files := range [][2]string{{old, rotated}, {rotated, strings.Repeat("x", 32)}} {
		rig.Check(t, os.WriteFile(secret, []byte(files[0]), 0o600))
		rig.Check(t, os.WriteFile(next, []byte(files[1]), 0o600))
		s.Start()
		rig.WantEqual(t, "the secret", read(), rotated)
		_, err := os.Stat(next)
		rig.WantEqual(t, "the other is gone", os.IsNotExist(err), true)
		if files[0] == old {
			s.Interrupt()
		}
	}
	s.WaitOnline("m", 1)
	work := s.Session("m", "work").Identity
	for _, caller := range callers {
		tab := s.Dial()
		tab.Ask(caller, "m", work)
		tab.WaitLive()
	}
	rig.WantEqual(t, "the audit", story(t, s, audit.Filter{Actor: "system"}), "system:secret.rotate yearly")
}

func TestRotatingAClustersSecret(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, 1)
	next := strings.Repeat("n", 32)
	with := func(env ...string) []string { return slices.Concat(c.Env, env) }
	rotate := func(env ...string) *rig.Process {
		return rig.Run(t, with(env...), "", "owlmux-server", "secret", "rotate")
	}
	rotate().Fails("OWLMUX_NEW_SECRET")
	rotate("OWLMUX_NEW_SECRET=short").Fails("32 or more")
	rotate("OWLMUX_NEW_SECRET=" + c.Secret).Fails("is the present secret")
	rotate("OWLMUX_NEW_SECRET=" + next).Fails("still hold a lease: a.")
	c.Nodes[0].Interrupt()
	rotate("OWLMUX_NEW_SECRET="+next, "OWLMUX_SECRET="+strings.Repeat("w", 32)).Fails("not the one")
	rotate("OWLMUX_NEW_SECRET= " + next + "\r\n").Succeeds()
	rotate("OWLMUX_NEW_SECRET=" + next).WaitFor("has the new secret already")

	dir := rig.TempDir(t)
	manual := rig.Manual(t, "docs/operations.md", "Rotating the secret", "sh", "/var/lib/owlmux", dir, "new-secret", dir+"/new-secret")
	rig.Script(t, with("OWLMUX_SECRET="+next), "", manual[1]).Succeeds()
	next = string(rig.Must(os.ReadFile(dir + "/new-secret"))(t))

	serve := []string{"serve", "--listen", "127.0.0.1:0"}
	rig.Run(t, c.Env, "", "owlmux-server", serve...).Fails("last rotated to")
	rig.Start(t, with("OWLMUX_SECRET="+next), "owlmux-server", serve...).Listening()
}
