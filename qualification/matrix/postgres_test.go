//go:build !systemonly

package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/qualification/rig"
)

// traveller is a Deployment with one Machine, whose database is moved about.
type traveller struct {
	*rig.Server
	t              *testing.T
	backups, typed string
	received       func() string
}

func newTraveller(t *testing.T, env ...string) *traveller {
	d := &traveller{t: t, Server: rig.NewServerIn(t, rig.TempDir(t), env...), backups: rig.TempDir(t)}
	tmux := rig.NewTmux(t)
	_, d.received = tmux.NewRecorder("work", "")
	d.NewMachine("m", tmux)
	d.work()
	return d
}

// work claims, admits, audits and ends, which between them run most of the schema's functions, and stops the server.
func (d *traveller) work() {
	d.t.Helper()
	d.WaitOnline("m", 0)
	d.CLI("x", "pane", "send", "m", "work").Succeeds()
	d.typed += "x"
	rig.WaitReceived(d.t, d.received, d.typed)
	key := fmt.Sprint("key", len(d.typed))
	d.CLI("", "keys", "add", key, "--role", "viewer", "--machine", "m").Succeeds()
	d.CLI("", "keys", "revoke", key).Succeeds()
	d.CLI("", "links", "add", "m", "work").Succeeds()
	d.Attach("m", "work").Close()
	rig.Eventually(d.t, "every attachment so far is in the audit", func() bool {
		return len(rig.Must(d.API.Audit(d.t.Context(), audit.Filter{Action: "attachment.end"}))(d.t)) == len(d.typed)
	})
	for _, listing := range []string{"overview", "nodes list", "keys list", "links list", "devices list", "attachments list", "credentials list", "limits"} {
		d.CLI("", strings.Fields(listing)...).Succeeds()
	}
	rig.WantEqual(d.t, "the exit status", d.Interrupt(), 0)
}

// resume serves again, with more in the environment.
func (d *traveller) resume(env ...string) {
	d.t.Helper()
	d.SetEnv(env...)
	d.Start()
	d.work()
}

func (d *traveller) paths(more ...string) []string {
	return append(more, "/var/lib/owlmux", d.Data, "/var/backups", d.backups)
}

func (d *traveller) run(script string, env ...string) *rig.Process {
	d.t.Helper()
	return rig.Script(d.t, append(env, "OWLMUX_DATA="+d.Data), "", script)
}

func (d *traveller) wantPrivate(major rig.Major) {
	d.t.Helper()
	rig.WantEqual(d.t, "the private database", string(rig.Must(os.ReadFile(filepath.Join(d.Data, "postgres", "PG_VERSION")))(d.t)), fmt.Sprintln(major))
}

func TestSystemUpgradeThatRemovedTheOldPostgreSQL(t *testing.T) {
	t.Parallel()
	older, newer := rig.OldestMajor, rig.NewestMajor
	d := newTraveller(t, older.Path(t))
	d.wantPrivate(older)
	rig.WantUntouched(t, d.Data, func() {
		for _, command := range []string{"serve --listen 127.0.0.1:0", "backup -"} {
			d.run("owlmux-server "+command, newer.Path(t)).Fails("made by PostgreSQL 13", "postgresql-13", "owlmux-server backup", "has PostgreSQL 18")
		}
	})
	manual := rig.Manual(t, "docs/operations.md", "If the old version is gone", "sh", d.paths("/opt/postgresql-13/bin", older.Bin(t))...)
	d.run(manual[0], newer.Path(t)).Succeeds()
	d.wantPrivate(newer)
	d.resume(newer.Path(t))
}

func TestMovingAmongPostgreSQLs(t *testing.T) {
	t.Parallel()
	// The oldest comes last, so that it takes a backup from the newest.
	majors := rig.Either([]rig.Major{rig.NewestMajor, rig.OldestMajor}, []rig.Major{14, 16, 17, rig.NewestMajor, rig.OldestMajor})
	d, url := newTraveller(t, rig.OldestMajor.Path(t)), ""
	upgrade := rig.Manual(t, "docs/operations.md", "Upgrading PostgreSQL", "sh", d.paths()...)[0]
	for i, major := range majors {
		to := rig.NewHosted(t, major).NewDatabase()
		if i == 0 {
			manual := rig.Manual(t, "docs/operations.md", "Moving to another database", "sh", d.paths("postgres://owlmux@db.example.com/owlmux", "'"+to+"'")...)
			d.run(manual[0], rig.OldestMajor.Path(t)).Succeeds()
		} else {
			d.run(`owlmux-server backup - --database-url "$FROM" | owlmux-server restore - --database-url "$TO"`, "FROM="+url, "TO="+to).Succeeds()
		}
		url = to
		d.resume("OWLMUX_DATABASE_URL=" + url)
	}

	// Nobody may back up a private database that was left behind, and think it the Deployment.
	d.run(`mv "$OWLMUX_DATA/postgres.old" "$OWLMUX_DATA/postgres"`).Succeeds()
	d.resume()
	d.run(`owlmux-server backup -`, rig.OldestMajor.Path(t)).Fails("last served with --database-url")
	d.run(`rm -r "$OWLMUX_DATA/postgres"; owlmux-server backup - --database-url "$FROM" | owlmux-server restore -`, "FROM="+url, rig.OldestMajor.Path(t)).Succeeds()
	d.wantPrivate(rig.OldestMajor)

	// With both installed, a database keeps its own version until it is built anew.
	from := rig.OldestMajor
	for _, major := range majors[:len(majors)-1] {
		both := major.Path(t) + ":" + from.Bin(t)
		d.resume("OWLMUX_DATABASE_URL=", both)
		d.run(upgrade+`rm -r "$OWLMUX_DATA/postgres.old"`, both).Succeeds()
		d.wantPrivate(major)
		from = major
	}
}
