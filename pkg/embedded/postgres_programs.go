package embedded

import (
	"context"
	"errors"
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

// OldestPostgres is the first major version with every setting we pass.
const OldestPostgres = 13

// Distributions keep the server programs off PATH, one directory per version.
var postgresGlobs = []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin"}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// programs is one installation of PostgreSQL, and the account that runs it.
type programs struct {
	bin     string
	account *syscall.Credential // nil for our own
}

// programsOf finds the major version that made a cluster, which no other can run.
func programsOf(ctx context.Context, major int, account *syscall.Credential) (programs, error) {
	return findPrograms(ctx, account, func(found int) bool { return found == major }, fmt.Sprintf(
		"it was made by PostgreSQL %d, which is not installed. Nothing was changed. Install the package postgresql-%[1]d, or put any build of %[1]d on PATH. "+
			"To move on to another version, then run `owlmux-server backup`, move this directory away, and run `owlmux-server restore`", major))
}

// preferredPrograms finds the version for a new cluster.
func preferredPrograms(ctx context.Context, account *syscall.Credential) (programs, error) {
	return findPrograms(ctx, account, func(found int) bool { return found >= OldestPostgres }, fmt.Sprintf(
		"PostgreSQL %d or later is not installed; install the package postgresql (postgresql-server on Fedora), or pass --database-url", OldestPostgres))
}

func findPrograms(ctx context.Context, account *syscall.Credential, fits func(major int) bool, missing string) (programs, error) {
	for _, bin := range installations() {
		p := programs{bin: bin, account: account}
		switch major := p.major(ctx); {
		case ctx.Err() != nil:
			return programs{}, ctx.Err()
		case fits(major):
			return p, nil
		case major == 0:
			missing += fmt.Sprintf("\n  The PostgreSQL in %s does not run, or not for the database's account.", bin)
		default:
			missing += fmt.Sprintf("\n  %s has PostgreSQL %d.", bin, major)
		}
	}
	return programs{}, errors.New(missing)
}

// installations lists the directories of the programs: those on PATH in its order, and then the distribution's, newest first.
func installations() (bins []string) {
	var packaged []string
	for _, pattern := range postgresGlobs {
		matches, _ := filepath.Glob(pattern)
		packaged = append(packaged, matches...)
	}
	// Every version that we can use has two digits.
	slices.Sort(packaged)
	slices.Reverse(packaged)
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), packaged...) {
		initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
		if bin := filepath.Dir(initdb); err == nil && filepath.IsAbs(dir) && !slices.Contains(bins, bin) {
			bins = append(bins, bin)
		}
	}
	return bins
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
