package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
)

func startPostgres(t *testing.T, dir *Dir) *Postgres {
	t.Helper()
	began := time.Now()
	p, err := dir.StartPostgres(t.Context(), zerolog.Nop())
	check(t, err)
	t.Logf("ready in %v", time.Since(began))
	t.Cleanup(func() { check(t, p.Stop()) })
	return p
}

// query runs sql on a new connection, and returns the first value, if any.
func query(ctx context.Context, p *Postgres, sql string, args ...any) (string, error) {
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	var value string
	if err := conn.QueryRow(ctx, sql, args...).Scan(&value); !errors.Is(err, pgx.ErrNoRows) {
		return value, err
	}
	return "", nil
}

func wantValue(t *testing.T, p *Postgres, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), p, sql); err != nil || got != want {
		t.Fatalf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

func postmaster(t *testing.T, path string) int {
	t.Helper()
	pid, ready := readPidFile(filepath.Join(path, "postgres"))
	if !ready {
		t.Fatal("PostgreSQL is not ready")
	}
	return pid
}

func TestPostgresIsPrivateAndKeepsItsData(t *testing.T) {
	for name, value := range map[string]string{
		"LANG": "xx_XX.bad", "LC_ALL": "xx_XX.bad", "OWLMUX_SECRET": "hush",
		"PGDATA": "/nonexistent", "PGHOST": "/nonexistent", "PGPORT": "1", "PGUSER": "x", "PGDATABASE": "x",
		"PGSSLMODE": "require", "PGOPTIONS": "-c nonsense=1", "PGTARGETSESSIONATTRS": "standby",
		"PGTZ": "nowhere", "PGCHANNELBINDING": "require", "PGREQUIREAUTH": "password", "PGSSLNEGOTIATION": "direct",
	} {
		t.Setenv(name, value)
	}
	dir := openDir(t, awkwardPath(t))
	p := startPostgres(t, dir)
	for setting, want := range map[string]string{
		"listen_addresses": "", "unix_socket_permissions": "0700", "fsync": "on", "server_encoding": "UTF8",
	} {
		wantValue(t, p, "SHOW "+setting, want)
	}
	wantValue(t, p, "SELECT datcollate::text FROM pg_database WHERE datname = current_database()", "C")
	wantValue(t, p, "CREATE TABLE seen (line text)", "")
	wantValue(t, p, "COPY seen FROM PROGRAM 'env'", "")
	wantValue(t, p, "SELECT count(*)::text FROM seen WHERE line LIKE 'OWLMUX%'", "0")
	if mode := must(os.Stat(filepath.Dir(dir.Path()))).Mode().Perm(); mode != 0o700 {
		t.Errorf("the parent's mode became %v", mode)
	}

	pid := postmaster(t, dir.Path())
	check(t, p.Stop())
	if alive(pid) {
		t.Fatal("PostgreSQL outlived Stop")
	}
	wantValue(t, startPostgres(t, dir), "SELECT line FROM seen WHERE line LIKE 'TZ=%'", "TZ=UTC")
}

func TestPostgresLogsNoValues(t *testing.T) {
	var log logBuffer
	p, err := openDir(t, t.TempDir()).StartPostgres(t.Context(), zerolog.New(&log))
	check(t, err)
	t.Cleanup(func() { check(t, p.Stop()) })
	wantValue(t, p, "CREATE TABLE t (v text CHECK (v = ''))", "")
	_, err = query(t.Context(), p, "INSERT INTO t VALUES ($1)", "hush")
	wantError(t, err, "check constraint")
	_, err = query(t.Context(), p, "SELECT $1::text::uuid", "hush")
	wantError(t, err, "hush")
	_, err = query(t.Context(), p, "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60), 'hush'")
	wantError(t, err, "terminating")
	check(t, p.Stop())
	if text := log.String(); strings.Contains(text, "hush") || !strings.Contains(text, "is shut down") {
		t.Fatalf("log:\n%s", text)
	}
}

func TestPostgresComesBackAfterKill(t *testing.T) {
	dir := openDir(t, t.TempDir())
	p := startPostgres(t, dir)
	wantValue(t, p, "CREATE TABLE t AS SELECT 'kept' AS v", "")
	killAndWait := func() {
		old, began := postmaster(t, dir.Path()), time.Now()
		check(t, syscall.Kill(old, syscall.SIGKILL))
		eventually(t, "it is back", func() bool {
			pid, ready := readPidFile(p.cluster.path)
			return ready && pid != old
		})
		t.Logf("back in %v", time.Since(began))
		wantValue(t, p, "SELECT v FROM t", "kept")
	}
	killAndWait()

	// A stopped backend, like a busy one, never notices that it is an orphan.
	conn := must(pgx.Connect(t.Context(), p.URL()))
	defer conn.Close(t.Context())
	backend := int(conn.PgConn().PID())
	check(t, syscall.Kill(backend, syscall.SIGSTOP))
	killAndWait()
	eventually(t, "the orphan is gone", func() bool { return !alive(backend) })
}

func TestPostgresOutlivesTheThreadAndContextThatStartedIt(t *testing.T) {
	dir := openDir(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	started := make(chan *Postgres)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		started <- must(dir.StartPostgres(ctx, zerolog.Nop()))
	}()
	p := <-started
	t.Cleanup(func() { check(t, p.Stop()) })
	pid := postmaster(t, dir.Path())
	cancel()
	wantValue(t, p, "SELECT pg_sleep(0.1)::text", "")
	if postmaster(t, dir.Path()) != pid {
		t.Fatal("PostgreSQL was restarted")
	}
}

func TestPostgresEndsWithUsButNotOnCtrlC(t *testing.T) {
	path := awkwardPath(t)
	h := startHost(t, path, "postgres")
	h.line(t)
	pid := postmaster(t, path)
	if must(syscall.Getpgid(pid)) != pid {
		t.Fatal("PostgreSQL shares our process group")
	}
	h.kill()
	eventually(t, "PostgreSQL has ended", func() bool { return !alive(pid) })

	// This time the next start races the old server's shutdown.
	h = startHost(t, path, "postgres")
	h.line(t)
	h.kill()
	wantValue(t, startPostgres(t, openDir(t, path)), "SELECT 'up'", "up")
}

func TestKillDuringFirstStart(t *testing.T) {
	path := t.TempDir()
	for _, sign := range []string{"PG_VERSION", "global/pg_control"} {
		h := startHost(t, path, "postgres")
		eventually(t, "initdb has written "+sign, func() bool {
			_, err := os.Stat(filepath.Join(path, "postgres.new", sign))
			return err == nil
		})
		h.kill()
	}
	wantValue(t, startPostgres(t, openDir(t, path)), "SELECT 'up'", "up")
}

func TestStaleLockFilesAfterPowerCut(t *testing.T) {
	dir := openDir(t, t.TempDir())
	p := startPostgres(t, dir)
	pidFile := filepath.Join(p.cluster.path, "postmaster.pid")
	_, rest, _ := strings.Cut(string(must(os.ReadFile(pidFile))), "\n")
	check(t, p.Stop())

	// Both run as PostgreSQL's account, so it would take them for a server.
	bystander := func(args ...string) int {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.cluster.account}
		check(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		return cmd.Process.Pid
	}
	live, zombie := bystander("sleep", "600"), bystander("true")
	for _, stale := range []string{fmt.Sprintln(live) + rest, fmt.Sprintln(zombie) + rest, "", "\x00\x00"} {
		check(t, os.WriteFile(pidFile, []byte(stale), 0o644))
		check(t, os.WriteFile(filepath.Join(p.cluster.path, ".s.PGSQL.5432.lock"), []byte(stale), 0o644))
		again := startPostgres(t, dir)
		wantValue(t, again, "SELECT 'up'", "up")
		check(t, again.Stop())
	}
	if !alive(live) {
		t.Fatal("the bystander was killed")
	}
}

func TestServerStartedByHandIsLeftAlone(t *testing.T) {
	dir := openDir(t, t.TempDir())
	p := startPostgres(t, dir)
	check(t, p.Stop())
	unlocked := must(os.Open(p.cluster.path))
	defer unlocked.Close()
	cmd := p.cluster.command(t.Context(), "postgres", "-D", inheritedDir, "-k", inheritedDir, "-h", "")
	cmd.ExtraFiles = []*os.File{unlocked}
	byHand := must(startChild(cmd, fastShutdown, func(string) {}))
	defer func() { check(t, byHand.stop(fastShutdown, shutdownLimit)) }()
	eventually(t, "it is ready", func() bool { _, ready := readPidFile(p.cluster.path); return ready })

	_, err := dir.StartPostgres(t.Context(), zerolog.Nop())
	wantError(t, err, "started by hand (pid "+strconv.Itoa(postmaster(t, dir.Path())))
}

func TestUnusableClusterIsExplainedAndUntouched(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"PG_VERSION", "99\n", "Install the package postgresql-99"},
		{"PG_VERSION", "", "PG_VERSION is damaged"},
		{"precious", "data", "move it away"},
	} {
		dir := openDir(t, t.TempDir())
		path := filepath.Join(dir.Path(), "postgres")
		check(t, os.Mkdir(path, 0o700))
		check(t, os.WriteFile(filepath.Join(path, c.file), []byte(c.text), 0o600))
		if account := must(newClusterAccount()); account != nil {
			check(t, os.Chown(path, int(account.Uid), int(account.Gid)))
		}
		_, err := dir.StartPostgres(t.Context(), zerolog.Nop())
		wantError(t, err, c.want)
		if entries := must(os.ReadDir(path)); len(entries) != 1 {
			t.Errorf("the directory now holds %v", entries)
		}
	}
}

func TestFailedStartQuotesPostgres(t *testing.T) {
	dir := openDir(t, t.TempDir())
	check(t, startPostgres(t, dir).Stop())
	check(t, os.WriteFile(filepath.Join(dir.Path(), "postgres", "postgresql.conf"), []byte("nonsense = 1\n"), 0o600))
	_, err := dir.StartPostgres(t.Context(), zerolog.Nop())
	wantError(t, err, `unrecognized configuration parameter "nonsense"`)
}

func TestMissingPostgresNamesThePackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	replace(t, &postgresGlobs, nil)
	_, err := openDir(t, t.TempDir()).StartPostgres(t.Context(), zerolog.Nop())
	wantError(t, err, "install the package postgresql")
}
