package qualification

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/qualification/rig"
)

var merelyStopped = fault(doctor.Server, "No server is running", "owlmux-server serve")

// fingerprint changes if anything in dir is written, added or removed.
func fingerprint(t *testing.T, dir string) string {
	return string(rig.Must(exec.Command("find", dir, "-printf", `%p %s %m %T@ %C@\n`).Output())(t))
}

func TestDoctorOfAServerThatWillNotStart(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t)
	scratch := rig.TempDir(t)
	rig.Check(t, os.Chmod(scratch, 0o755))
	secrets := []string{s.API.Key, strings.TrimSpace(string(rig.Must(os.ReadFile(filepath.Join(s.Data, "secret")))(t))), wrongSecret}
	address := rig.FreeAddress(t)
	ask := func(t *testing.T, want diagnosis, env ...string) {
		t.Helper()
		before := fingerprint(t, s.Data)
		consult(t, want, secrets, append([]string{"OWLMUX_DATA=" + s.Data, "TMPDIR=" + scratch}, env...), "owlmux-server")
		rig.WantEqual(t, "the data directory", fingerprint(t, s.Data), before)
		rig.WantEqual(t, "copies left behind", len(rig.Must(os.ReadDir(scratch))(t)), 0)
	}
	s.CLI("", "doctor").Succeeds()
	t.Run("proxy changes the Host, and there is no --public-url", func(t *testing.T) {
		f := newFront(t)
		f.backend.Store(s)
		consult(t, fault(doctor.URL, "changes the Host header", "--public-url "+f.URL), secrets,
			[]string{"SSL_CERT_FILE=" + rig.AuthorityFile(t), "OWLMUX_API_KEY=" + s.API.Key}, "owlmux-server", "--server", f.URL)
	})
	if rig.Qualifying() {
		t.Run("server suspended", func(t *testing.T) {
			s.Signal(syscall.SIGSTOP)
			defer s.Signal(syscall.SIGCONT)
			consult(t, fault(doctor.Server, "no server answers", "restart it"), secrets, nil, "owlmux-server", "--data", s.Data)
		})
		// Each has a mount namespace of its own, whose user is not root, as PostgreSQL wants.
		for name, c := range map[string]struct {
			hidden string
			want   diagnosis
		}{
			"disk nearly full":   {scratch, fault(doctor.Data, "nearly full", "Make room")},
			"PostgreSQL missing": {"/usr/lib/postgresql", fault(doctor.Database, "is not installed", "Install the package postgresql")},
		} {
			t.Run(name, func(t *testing.T) {
				wrapper := filepath.Join(rig.TempDir(t), "owlmux-server")
				writeProgram(t, wrapper, `exec unshare -Urm sh -ec 'mount -t tmpfs -o size=8m,mode=700 none "$0"; PATH=/usr/bin:/bin exec unshare --map-user=1000 "$@"' `+
					c.hidden+" "+filepath.Join(rig.BinDir(), "owlmux-server")+` "$@"`)
				consult(t, c.want, nil, nil, wrapper, "--data", scratch, "--listen", address)
			})
		}
	}
	s.Interrupt()
	// Another test may take the port that it had.
	replaceFile(t, filepath.Join(s.Data, "address"), "http://"+address)
	ask(t, merelyStopped)

	for _, a := range []struct {
		name  string
		long  bool
		cause func(t *testing.T) (env []string)
		want  diagnosis
	}{
		{"port taken", false, func(t *testing.T) []string {
			other := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				t.Error("the program that has the stopped server's port was sent a request")
			})}
			listener := rig.Must(net.Listen("tcp", address))(t)
			go func() { _ = other.Serve(listener) }()
			t.Cleanup(func() { _ = other.Close() })
			s.CLI("", "whoami").Fails("no server is running")
			s.CLI("", "whoami", "--server", "http://"+address).Fails("set OWLMUX_API_KEY")
			return nil
		}, fault(doctor.Server, "in use by another program", "--listen")},
		{"port taken by another OwlMux", true, func(t *testing.T) []string {
			rig.NewServer(t, "--listen", address)
			return nil
		}, fault(doctor.Server, "in use by another program", "--listen")},
		{"certificate's key missing", true, func(t *testing.T) []string {
			return []string{"OWLMUX_LISTEN=" + address, "OWLMUX_TLS_CERT=" + rig.NewCertificate(t, time.Hour, "127.0.0.1").ChainFile, "OWLMUX_TLS_KEY=" + scratch + "/key.pem"}
		}, fault(doctor.Server, "--tls-key", "PEM file")},
		{"wrong secret", false, func(*testing.T) []string {
			return []string{"OWLMUX_SECRET=" + wrongSecret}
		}, fault(doctor.Database, "secret is not the one", "OWLMUX_SECRET")},
		{"secret lost", true, func(t *testing.T) []string {
			path := filepath.Join(s.Data, "secret")
			rig.Check(t, os.Rename(path, path+".lost"))
			t.Cleanup(func() { rig.Check(t, os.Rename(path+".lost", path)) })
			return nil
		}, fault(doctor.Database, "secret is not the one", "restore "+filepath.Join(s.Data, "secret"))},
		{"directory shared", false, func(t *testing.T) []string {
			rig.Check(t, os.Chmod(s.Data, 0o777|os.ModeSticky))
			t.Cleanup(func() { rig.Check(t, os.Chmod(s.Data, 0o700)) })
			return nil
		}, fault(doctor.Data, "shared with other users", "mode 700")},
		{"PostgreSQL of another major", false, func(t *testing.T) []string {
			t.Cleanup(replaceFile(t, filepath.Join(s.Data, "postgres", "PG_VERSION"), "9\n"))
			return nil
		}, fault(doctor.Database, "made by PostgreSQL 9, which is not installed", "postgresql-9")},
		{"private database of a newer OwlMux", true, func(t *testing.T) []string {
			t.Cleanup(replaceFile(t, filepath.Join(s.Data, "postgres", "OWLMUX_SCHEMA"), "999\n"))
			return nil
		}, fault(doctor.Database, "schema version 999", "newer OwlMux")},
		{"private database damaged", true, func(t *testing.T) []string {
			t.Cleanup(replaceFile(t, filepath.Join(s.Data, "postgres", "global", "pg_control"), "damaged"))
			return nil
		}, fault(doctor.Database, "start the private PostgreSQL in "+s.Data, "restore")},
		{"nothing at the database's URL", false, func(t *testing.T) []string {
			return []string{"OWLMUX_DATABASE_URL=postgres://owlmux:" + wrongSecret + "@" + rig.FreeAddress(t) + "/owlmux"}
		}, fault(doctor.Database, "connection refused", "--database-url")},
		{"wrong password", true, func(t *testing.T) []string {
			db := rig.NewPostgres(t)
			pool := db.Pool()
			rig.Must(pool.Exec(t.Context(), `ALTER ROLE owlmux PASSWORD 'right'; COPY (SELECT 'local all all scram-sha-256') TO PROGRAM 'cat >pg_hba.conf'`))(t)
			db.Stop()
			db.Start()
			return []string{"OWLMUX_DATABASE_URL=" + strings.Replace(db.URL, "@", ":"+wrongSecret+"@", 1)}
		}, fault(doctor.Database, "password authentication failed", "Correct the user and password")},
		{"external database of a newer OwlMux", true, func(t *testing.T) []string {
			c := rig.NewCluster(t, 1)
			c.Nodes[0].Interrupt()
			rig.Must(c.DB.Pool().Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`))(t)
			return c.Env
		}, fault(doctor.Database, "schema version 999", "newer OwlMux")},
		{"external database read-only", true, func(t *testing.T) []string {
			db := rig.NewPostgres(t)
			rig.Must(db.Pool().Exec(t.Context(), `ALTER ROLE owlmux SET default_transaction_read_only = on`))(t)
			return []string{"OWLMUX_DATABASE_URL=" + db.URL}
		}, fault(doctor.Database, "read-only", "primary")},
	} {
		if !a.long || rig.Qualifying() {
			t.Run(a.name, func(t *testing.T) { ask(t, a.want, a.cause(t)...) })
		}
	}

	s.URL = "http://" + address
	s.Start()
	s.CLI("", "doctor").Succeeds()
}

// Only PostgreSQL's clock is false: a wrapper gives it libfaketime, which reads a file for each call.
func TestDoctorOfPostgresClock(t *testing.T) {
	t.Parallel()
	libraries := rig.Must(filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1"))(t)
	installed := rig.Must(filepath.Glob("/usr/lib/postgresql/*/bin/postgres"))(t)
	if len(libraries) == 0 || len(installed) == 0 {
		t.Fatal("libfaketime or PostgreSQL is missing: run `scripts/setup test`")
	}
	real, bin := filepath.Dir(installed[len(installed)-1]), rig.TempDir(t)
	rig.Check(t, os.Chmod(bin, 0o755))
	clock := filepath.Join(bin, "clock")
	set := func(to string) {
		rig.Check(t, os.WriteFile(clock+".new", []byte(to+"\n"), 0o644))
		rig.Check(t, os.Rename(clock+".new", clock))
	}
	set("+0")
	writeProgram(t, filepath.Join(bin, "initdb"), "exec "+real+`/initdb --no-sync "$@"`)
	writeProgram(t, filepath.Join(bin, "postgres"),
		"LD_PRELOAD="+libraries[0]+" FAKETIME_TIMESTAMP_FILE="+clock+" FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 exec "+real+`/postgres "$@"`)
	data := rig.TempDir(t)
	rig.Start(t, []string{"PATH=" + bin + ":" + os.Getenv("PATH")}, "owlmux-server", "serve", "--data", data, "--listen", "127.0.0.1:0", "--lease-ttl", "10m").Listening()
	ask := func(want diagnosis) {
		t.Helper()
		consult(t, want, nil, nil, "owlmux-server", "--data", data)
	}

	ask(clean)
	set("-60")
	ask(warning(doctor.Clock, "1m0s behind", "Stop the nodes before"))
	set("+60")
	ask(warning(doctor.Clock, "1m0s ahead", "NTP"))
	set("+0 x8")
	ask(fault(doctor.Clock, "runs fast", "Stop the nodes"))
	set("+0 x1")
	ask(clean)
}
