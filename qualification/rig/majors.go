package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Major is a major version of PostgreSQL that scripts/setup has installed.
type Major int

// The versions that OwlMux claims.
const (
	OldestMajor Major = 13
	NewestMajor Major = 18
)

func (m Major) String() string { return strconv.Itoa(int(m)) }

// Bin is the directory of its programs.
func (m Major) Bin(t testing.TB) string {
	t.Helper()
	installed := filepath.Join(Root(), ".tools", "postgresql")
	if os.Geteuid() == 0 {
		installed = "/opt/owlmux-test/postgresql"
	}
	bin := filepath.Join(cmp.Or(os.Getenv("OWLMUX_TEST_POSTGRES"), installed), m.String(), "bin")
	if _, err := os.Stat(bin); err != nil {
		t.Fatalf("%v: run `scripts/setup %s`", err, Either("test", "qualify"))
	}
	return bin
}

// Path is the variable under which a program chooses this version.
func (m Major) Path(t testing.TB) string {
	return "PATH=" + m.Bin(t) + ":" + binDir + ":" + os.Getenv("PATH")
}

// Hosted is a PostgreSQL as someone else would run it: OwlMux's user is no superuser, and the defaults are not the usual ones.
type Hosted struct {
	// Dir holds its socket.
	Dir string

	t         testing.TB
	admin     *pgx.Conn
	databases int
}

// NewHosted starts one.
func NewHosted(t testing.TB, major Major) *Hosted {
	h := &Hosted{t: t, Dir: DaemonDir(t)}
	initdb := daemon(t, filepath.Join(major.Bin(t), "initdb"), "--no-sync", "--auth=trust", "--username=admin", "--encoding=UTF8", "--pgdata", h.Dir)
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	StartDaemon(t, filepath.Join(major.Bin(t), "postgres"), "-D", h.Dir, "-k", h.Dir, "-p", "5432", "-h", "", "-F",
		"--DateStyle=SQL, DMY", "--TimeZone=IST-5:30", "--default_transaction_isolation=serializable")
	Eventually(t, "PostgreSQL is ready", func() bool {
		h.admin, _ = pgx.Connect(t.Context(), "postgres://admin@/postgres?port=5432&host="+h.Dir)
		return h.admin != nil
	})
	t.Cleanup(func() { _ = h.admin.Close(context.Background()) })
	Must(h.admin.Exec(t.Context(), `CREATE USER owlmux`))(t)
	return h
}

// NewDatabase creates an empty one, and returns its URL.
func (h *Hosted) NewDatabase() string {
	h.databases++
	Must(h.admin.Exec(h.t.Context(), fmt.Sprintf(`CREATE DATABASE owlmux%d OWNER owlmux`, h.databases)))(h.t)
	return fmt.Sprintf("postgres://owlmux@/owlmux%d?port=5432&host=%s", h.databases, h.Dir)
}

// DaemonDir is a directory in which [StartDaemon]'s program may write.
func DaemonDir(t testing.TB) string {
	dir := TempDir(t)
	if account := DaemonAccount(t); account != nil {
		Check(t, os.Chown(dir, int(account.Uid), int(account.Gid)))
	}
	return dir
}

// StartDaemon runs a program that refuses root, until the test ends.
func StartDaemon(t testing.TB, program string, args ...string) {
	cmd := daemon(t, program, args...)
	Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGQUIT)
		_ = cmd.Wait()
	})
}

func daemon(t testing.TB, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", Environment(), &syscall.SysProcAttr{Credential: DaemonAccount(t)}
	return cmd
}

// DaemonAccount is nobody under root, and otherwise nil for our own.
func DaemonAccount(t testing.TB) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	var account syscall.Credential
	nobody := Must(user.Lookup("nobody"))(t)
	Must(fmt.Sscan(nobody.Uid+" "+nobody.Gid, &account.Uid, &account.Gid))(t)
	return &account
}
