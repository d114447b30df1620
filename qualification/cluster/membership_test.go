package cluster

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

var serve = []string{"serve", "--listen", "127.0.0.1:0", "--peer-listen", "127.0.0.1:0", "--node", "new"}

func TestNodeThatDiffersIsRefused(t *testing.T) {
	c := rig.NewCluster(t, 1)
	otherKey := strings.Repeat("k", 32)
	for _, setting := range []struct{ variable, told string }{
		{"OWLMUX_LEASE_TTL=20s", "--lease-ttl is 20s here and 15s there"},
		{"OWLMUX_LEASE_MARGIN=4s", "--lease-margin is 4s here and 3s there"},
		{"OWLMUX_PUBLIC_URL=https://owl.example", "--public-url is https://owl.example here and unset there"},
		{"OWLMUX_API_KEY=" + otherKey, "OWLMUX_API_KEY"},
		{"OWLMUX_SECRET=" + otherKey, "OWLMUX_SECRET"},
	} {
		refused := rig.Run(t, append(slices.Clone(c.Env), setting.variable), "", "owlmux-server", serve...)
		refused.Fails(setting.told)
		if out := refused.Output(); strings.Count(out, " here and ") > 1 || strings.Contains(out, otherKey) || strings.Contains(out, c.Nodes[0].API.Key) {
			t.Errorf("it said too much: %s", out)
		}
	}
	// The same value, spelt otherwise, is the same.
	rig.Start(t, append(slices.Clone(c.Env), "OWLMUX_LEASE_TTL=15000ms"), "owlmux-server", serve...).WaitFor("OwlMux is ready")
}

func TestMisfitYieldsToANodeThatReturnsFromAnOutage(t *testing.T) {
	c := rig.NewCluster(t, 1, rig.ShortLease...)
	a, pool := c.Nodes[0], c.DB.Pool()
	a.DB.Redirect("")
	rig.Eventually(t, "no node has a lease", func() (over bool) {
		rig.Check(t, pool.QueryRow(t.Context(), `SELECT bool_and(expires_at < now()) FROM incarnations`).Scan(&over))
		return over
	})
	misfit := rig.Start(t, c.Env, "owlmux-server", serve...)
	misfit.WaitFor("may return")
	a.DB.Steer(c.DB.Addr)
	misfit.Fails("--lease-ttl is 15s here")
	rig.WantEqual(t, "ready", isReady(t, a), true)
}

func TestBuildsWithoutAVersionAreToldApart(t *testing.T) {
	c := rig.NewCluster(t, 0)
	var builds []string
	for _, id := range []string{"one", "two"} {
		dir := rig.TempDir(t)
		rig.Check(t, rig.Build(dir, "-buildvcs=false", "-ldflags", "-w -buildid="+id, "github.com/owlmux/owlmux/cmd/owlmux-server"))
		builds = append(builds, filepath.Join(dir, "owlmux-server"))
	}
	rig.Start(t, c.Env, builds[0], serve...).Listening()
	rig.Run(t, c.Env, "", builds[1], serve...).Fails("build is (devel)+")
}

func TestWrongSecretMigratesNothing(t *testing.T) {
	c := rig.NewCluster(t, 0)
	pool := c.DB.Pool()
	rig.Must(pool.Exec(t.Context(), `CREATE TABLE deployment AS SELECT 'another'::bytea AS secret_check`))(t)
	rig.Run(t, c.Env, "", "owlmux-server", serve...).Fails("OWLMUX_SECRET. Nothing was changed")
}

func TestBadPeerSettingsAreExplained(t *testing.T) {
	const database = "OWLMUX_DATABASE_URL=postgres:///unused"
	for told, env := range map[string][]string{
		"--database-url":     {"OWLMUX_PEER_LISTEN=127.0.0.1:0"},
		"--peer-advertise":   {database, "OWLMUX_PEER_LISTEN=0.0.0.0:8443"},
		"a host and a port":  {database, "OWLMUX_PEER_LISTEN=wss://127.0.0.1:8443"},
		"give that too":      {database, "OWLMUX_PEER_ADVERTISE=127.0.0.1:8443"},
		"--node must be one": {"OWLMUX_NODE=a\nb"},
	} {
		rig.Run(t, env, "", "owlmux-server", "serve", "--listen", "127.0.0.1:0").Fails(told)
	}
}

// This is the procedure in docs/operations.md.
func TestUpgrade(t *testing.T) {
	dir := rig.TempDir(t)
	rig.Check(t, rig.Build(dir, "-ldflags", "-w -X github.com/owlmux/owlmux/pkg/version.stamp=v99", "github.com/owlmux/owlmux/cmd/owlmux-server"))
	newer := filepath.Join(dir, "owlmux-server")
	p := newPair(t, rig.ShortLease...)
	args := append(slices.Clone(serve), rig.ShortLease...)
	rig.Run(t, p.Env, "", newer, args...).Fails("build is v99 here", "stop every node")

	// One old node is missed, because it is frozen.
	p.b.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "its lease has run out", func() bool { return p.a.Node("b").State == "expired" })
	p.a.Signal(syscall.SIGTERM)
	p.a.Succeeds()
	upgraded := rig.Start(t, p.Env, newer, args...)
	address := upgraded.Listening()
	p.link.Steer(address)
	p.b.Signal(syscall.SIGCONT)
	p.b.Fails("build is", "v99 there")

	rig.Eventually(t, "the Machine is back", func() bool {
		return rig.Run(t, p.Env, "1", "owlmux-server", "pane", "send", "m", "work", "--server", "http://"+address).Wait() == 0
	})
	rig.WaitReceived(t, p.received, "1")
}

// This is the procedure in docs/operations.md.
func TestRestore(t *testing.T) {
	p := newPair(t, rig.ShortLease...)
	backup := filepath.Join(rig.TempDir(t), "owlmux.backup")
	rig.Run(t, p.Env, "", "owlmux-server", "backup", backup).Succeeds()
	p.a.AddMachine("later", p.machine.Tmux)
	p.link.Cut()
	p.a.WaitOnline("m", 1)

	for _, node := range p.Nodes {
		node.Signal(syscall.SIGTERM)
		node.Succeeds()
	}
	rig.Run(t, p.Env, "", "owlmux-server", "restore", backup).Fails("holds a Deployment already", "create an empty one")
	rig.Must(p.DB.Pool().Exec(t.Context(), `DROP SCHEMA public CASCADE; CREATE SCHEMA public`))(t)
	restored := rig.Run(t, p.Env, "", "owlmux-server", "restore", backup)
	restored.WaitFor("with it in OWLMUX_API_KEY")
	restored.WaitFor("with this secret in OWLMUX_SECRET")
	for _, node := range p.Nodes {
		node.Start()
	}
	p.b.WaitOnline("m", 1)
	p.write(p.b).Type(p.pane, "1")
	rig.WaitReceived(t, p.received, "1")
	rig.WantEqual(t, "Machines", len(rig.Must(p.b.API.Machines(t.Context()))(t)), 1)
}

func TestManualsNodeJoins(t *testing.T) {
	c := rig.NewCluster(t, 0)
	script := rig.Manual(t, "docs/operations.md", "Running a cluster", "sh", "192.0.2.1:8080", "127.0.0.1:0", "192.0.2.1:8443", "127.0.0.1:0", "owlmux-server", "exec "+rig.BinDir()+"/owlmux-server")
	rig.Start(t, c.Env, "/bin/sh", "-c", script[0]).Listening()
}
