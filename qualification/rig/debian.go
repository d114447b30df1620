package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/target"
)

// DebianUser is the ordinary account in a [Debian]. It has sudo.
const DebianUser = "alice"

// registryVariables are what the package clients in a root get of our environment.
var registryVariables = []string{
	"GOPROXY", "GOSUMDB", "GONOSUMDB", "npm_config_registry", "NPM_CONFIG_REGISTRY", "http_proxy", "https_proxy", "no_proxy",
}

// Debian is a copy of a clean Debian root, booted with its own systemd. Its network is loopback alone,
// so what it serves takes no port of this host. It takes root or sudo, and is for "make qualify".
type Debian struct {
	// Dir is its root, as seen from outside.
	Dir string
	// Init is the id of its systemd, as seen from outside.
	Init string

	t      testing.TB
	cgroup string
	online bool
}

// NewDebian boots a copy of the root that `scripts/setup qualify` makes, or of the one in OWLMUX_TEST_DEBIAN.
// The options are systemd-nspawn's, such as --bind-ro.
func NewDebian(t testing.TB, options ...string) *Debian {
	t.Helper()
	pristine := cmp.Or(os.Getenv("OWLMUX_TEST_DEBIAN"), filepath.Join(Root(), ".tools/debian"))
	if _, err := os.Stat(filepath.Join(pristine, "etc/debian_version")); err != nil {
		t.Fatalf("%v: run `scripts/setup qualify`", err)
	}
	parent := TempDir(t)
	name := filepath.Base(parent)
	d := &Debian{t: t, Dir: filepath.Join(parent, "root")}

	// A systemd takes over the control group that it starts in, so each gets its own.
	groups := []string{"/sys/fs/cgroup/" + name}
	if _, err := os.Stat("/sys/fs/cgroup/unified"); err == nil {
		groups = []string{"/sys/fs/cgroup/unified/" + name, "/sys/fs/cgroup/systemd/" + name}
	}
	d.cgroup = groups[0] + "/payload/init.scope/cgroup.procs"
	t.Cleanup(func() {
		d.outside(`rm -rf --one-file-system "$0" "/run/systemd/nspawn/propagate/$1" && shift && find "$@" -depth -type d -delete`,
			append([]string{d.Dir, name}, groups...)...)
	})
	d.outside(`mkdir "$0" "$@"`, groups...)
	d.outside(`cp -a "$0/." "$1" && echo debian >"$1/etc/hostname" && echo 127.0.0.1 localhost debian >"$1/etc/hosts"`, pristine, d.Dir)

	boot := rootCommand(context.Background(), `for group in $0; do echo $$ >"$group/cgroup.procs"; done
		SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec systemd-nspawn "$@"`, append([]string{
		strings.Join(groups, " "), "--directory", d.Dir, "--machine", name, "--boot", "--console=pipe", "--register=no", "--keep-unit",
		"--link-journal=no", "--private-network", "--resolv-conf=copy-host",
		"--bind-ro", cmp.Or(os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt") + ":/run/registries.crt",
	}, options...)...)
	ended := make(chan struct{})
	var console []byte
	go func() {
		console, _ = boot.CombinedOutput()
		close(ended)
	}()
	Eventually(t, "the root has booted", func() bool {
		select {
		case <-ended:
			t.Fatalf("the root did not boot:\n%s", console)
		default:
		}
		procs, _ := os.ReadFile(d.cgroup)
		d.Init, _, _ = strings.Cut(string(procs), "\n")
		return d.Init != ""
	})
	t.Cleanup(func() {
		if t.Failed() {
			journal, _ := d.Try("root", "journalctl --no-pager | grep -vE 'pam_|[Ss]ession' | tail -n 80")
			t.Logf("the root's journal:\n%s", journal)
		}
		d.outside(`kill -KILL "$0"`, d.Init) // which ends all its processes
		<-ended
	})
	Eventually(t, "the root takes logins", func() bool {
		_, err := d.Try("root", "systemctl --quiet is-active multi-user.target")
		return err == nil
	})
	d.Root(fmt.Sprintf(`useradd --create-home --shell /bin/bash %[1]s && echo '%[1]s ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/%[1]s`, DebianUser))
	return d
}

// Online is the same root, for scripts that run in this host's network and so reach the package registries.
// The services that they start do not.
func (d *Debian) Online() *Debian {
	same := *d
	same.online = true
	return &same
}

// In returns the same root, for a subtest.
func (d *Debian) In(t testing.TB) *Debian {
	same := *d
	same.t = t
	return &same
}

// Install installs Debian's packages as a user would, with their services.
func (d *Debian) Install(packages ...string) {
	d.t.Helper()
	d.Online().Root("apt-get update -qq && apt-get install -y -qq --no-install-recommends " + strings.Join(packages, " "))
}

// Put copies a file or a directory of this host into the root, where everyone can read it.
func (d *Debian) Put(from, to string) {
	d.t.Helper()
	d.outside(`mkdir -p "$(dirname "$1")" && cp -RT "$0" "$1" && chmod -R a+rX "$1"`, from, filepath.Join(d.Dir, to))
}

// Root runs a script that must succeed as root, and returns all that it printed.
func (d *Debian) Root(script string) string {
	d.t.Helper()
	return Must(d.Try("root", script))(d.t)
}

// User is [Debian.Root] for [DebianUser].
func (d *Debian) User(script string) string {
	d.t.Helper()
	return Must(d.Try(DebianUser, script))(d.t)
}

// Try runs a script to its end or its first failure, in a login session of its own.
// Whatever the script leaves running must send its output elsewhere.
func (d *Debian) Try(account, script string) (string, error) {
	enter := []string{"--target", d.Init, "--mount", "--uts", "--ipc", "--pid", "--cgroup"}
	preamble := "export DEBIAN_FRONTEND=noninteractive LANG=C.UTF-8\n"
	if d.online {
		preamble += "export SSL_CERT_FILE=/run/registries.crt NODE_EXTRA_CA_CERTS=/run/registries.crt\n"
		for _, name := range registryVariables {
			if value, ok := os.LookupEnv(name); ok {
				preamble += "export " + name + "=" + target.Quote(value) + "\n"
			}
		}
	} else {
		enter = append(enter, "--net")
	}
	// Not the test's own context, which has ended by the time of a cleanup.
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	out, err := rootCommand(ctx, `echo $$ >"$0" && exec env -i nsenter "$@"`, append(append([]string{d.cgroup}, enter...),
		"/usr/sbin/runuser", "--login", account, "--command", "set -e\n"+preamble+script)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("as %s: %s\n%w:\n%s", account, script, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// outside runs a script on this host as root. Its arguments start at $0.
func (d *Debian) outside(script string, args ...string) {
	d.t.Helper()
	if out, err := rootCommand(context.Background(), script, args...).CombinedOutput(); err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func rootCommand(ctx context.Context, script string, args ...string) *exec.Cmd {
	command := append([]string{"sh", "-ec", script}, args...)
	if os.Geteuid() != 0 {
		command = append([]string{"sudo"}, command...)
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", Patience
	return cmd
}
