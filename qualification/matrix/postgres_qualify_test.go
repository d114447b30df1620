//go:build qualify

package matrix

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func serveOn(t *testing.T, url string) *rig.Process {
	return rig.Run(t, nil, "", "owlmux-server", "serve", "--listen", "127.0.0.1:0", "--data", rig.TempDir(t), "--database-url", url)
}

func TestTooOldPostgreSQL(t *testing.T) {
	const old = rig.OldestMajor - 1
	serveOn(t, rig.NewHosted(t, old).NewDatabase()).Fails("runs PostgreSQL 12", "needs 13 or later")
	d := newTraveller(t, old.Path(t)+":"+rig.NewestMajor.Bin(t))
	version := string(rig.Must(os.ReadFile(filepath.Join(d.Data, "postgres", "PG_VERSION")))(t))
	rig.WantEqual(t, "it was passed over for a private database", version != "12\n", true)
}

// throughPgBouncer returns another way to a new database.
func throughPgBouncer(t *testing.T, db *rig.Hosted, settings string) (url string) {
	dir := rig.DaemonDir(t)
	config := fmt.Sprintf("[databases]\n* = host=%s port=5432 user=owlmux\n[pgbouncer]\nunix_socket_dir = %s\nlisten_port = 5432\nauth_type = any\n%s\n", db.Dir, dir, settings)
	rig.Check(t, os.WriteFile(filepath.Join(dir, "ini"), []byte(config), 0o644))
	program, _ := exec.LookPath("pgbouncer")
	rig.StartDaemon(t, cmp.Or(program, "/usr/sbin/pgbouncer"), filepath.Join(dir, "ini"))
	rig.Eventually(t, "PgBouncer listens", func() bool {
		_, err := os.Stat(filepath.Join(dir, ".s.PGSQL.5432"))
		return err == nil
	})
	return strings.Replace(db.NewDatabase(), db.Dir, dir, 1)
}

func TestPgBouncer(t *testing.T) {
	db := rig.NewHosted(t, rig.NewestMajor)
	for _, settings := range []string{"pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 5", "pool_mode = statement"} {
		url := throughPgBouncer(t, db, settings)
		for range 10 {
			serveOn(t, url).Fails("shares sessions", "pool_mode = session")
		}
	}

	from, to := throughPgBouncer(t, db, "pool_mode = session"), throughPgBouncer(t, db, "pool_mode = session")
	d := newTraveller(t, "OWLMUX_DATABASE_URL="+from)
	d.resume()
	d.run(`owlmux-server backup - --database-url "$FROM" | owlmux-server restore - --database-url "$TO"`, "FROM="+from, "TO="+to).Succeeds()
	d.resume("OWLMUX_DATABASE_URL=" + to)
}
