package embedded

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
)

// oldestPostgres is the first major version with every setting we pass.
const oldestPostgres = 13

// Distributions keep the server programs off PATH, one directory per version.
var postgresGlobs = []string{"/usr/lib/postgresql/*/bin/initdb", "/usr/pgsql-*/bin/initdb"}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// programs is one installation of PostgreSQL, and the account that runs it.
type programs struct {
	bin     string
	account *syscall.Credential // nil for our own
}

// findPrograms finds the given major version, or the newest if major is 0.
func findPrograms(ctx context.Context, major int, account *syscall.Credential) (programs, error) {
	var newest programs
	newestMajor := oldestPostgres - 1
	for _, initdb := range installedInitdbs() {
		p := programs{bin: filepath.Dir(initdb), account: account}
		found := p.major(ctx)
		if major != 0 && found == major {
			return p, nil
		}
		if found > newestMajor {
			newest, newestMajor = p, found
		}
	}
	switch {
	case ctx.Err() != nil:
		return programs{}, ctx.Err()
	case major != 0:
		return programs{}, fmt.Errorf("the database was made by PostgreSQL %d, which is not installed; install the package postgresql-%[1]d, or upgrade the database with pg_upgrade", major)
	case newest.bin == "":
		return programs{}, fmt.Errorf("PostgreSQL %d or later is not installed; install the package postgresql (postgresql-server on Fedora), or pass --database-url", oldestPostgres)
	}
	return newest, nil
}

func installedInitdbs() []string {
	var paths []string
	if path, err := exec.LookPath("initdb"); err == nil {
		paths = append(paths, path)
	}
	for _, pattern := range postgresGlobs {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	for i, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			paths[i] = target
		}
	}
	return slices.Compact(paths)
}

// major is the installation's major version, or 0 if its account cannot run it.
func (p programs) major(ctx context.Context) int {
	out, _ := p.command(ctx, "postgres", "--version").Output()
	match := majorVersion.FindSubmatch(out)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// command prepares a program to run with nothing of our environment.
func (p programs) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, name), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account}
	return cmd
}

// newClusterAccount picks who runs a new cluster, since PostgreSQL refuses root.
func newClusterAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		u, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL does not run as root, and there is no account postgres or nobody: %w; create one, or run as an ordinary user", err)
	}
	var account syscall.Credential
	_, err = fmt.Sscan(u.Uid+" "+u.Gid, &account.Uid, &account.Gid)
	return &account, err
}

// clusterAccount is who runs an existing cluster: under root, its owner.
func clusterAccount(path string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if owner(info).Uid == 0 {
		return nil, fmt.Errorf("the database belongs to root, and PostgreSQL does not run as root; run: chown -R postgres: %q", path)
	}
	return owner(info), nil
}
