package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/target"
)

// login does what sshd does for an account: a bare environment with no locale,
// and the login shell with -c. SFTP goes through that shell too, as on Debian.
const login = `#!/bin/sh
command=$SSH_ORIGINAL_COMMAND
case $command in internal-sftp*)
	for command in /usr/lib/openssh/sftp-server /usr/libexec/openssh/sftp-server /usr/lib/ssh/sftp-server; do
		[ ! -x "$command" ] || break
	done
esac
cd %[1]s && exec env -i HOME=%[1]s SHELL=%[2]s PATH=/usr/local/bin:/usr/bin:/bin USER="$USER" LOGNAME="$LOGNAME" \
	SSH_CLIENT="$SSH_CLIENT" SSH_CONNECTION="$SSH_CONNECTION" %[2]s -c "$command"
`

// Home is a home directory and a login shell. An ordinary account cannot change
// its own, so a forced command on the Machine's key puts these in their place.
type Home struct {
	Dir, Shell string
	t          testing.TB
}

// NewHome makes an empty home for a shell such as "zsh".
func NewHome(t testing.TB, shell string) *Home {
	t.Helper()
	path, err := exec.LookPath(shell)
	if err != nil {
		t.Fatalf("%v: run `scripts/setup test`", err)
	}
	return &Home{Dir: TempDir(t), Shell: path, t: t}
}

// Write replaces a file in the home.
func (h *Home) Write(name, text string) {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	Check(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(h.t, os.WriteFile(path, []byte(text), 0o600))
}

func (h *Home) keyOption() string {
	h.Write(".ssh/login", fmt.Sprintf(login, target.Quote(h.Dir), target.Quote(h.Shell)))
	return fmt.Sprintf(`command="exec /bin/sh %s"`, target.Quote(filepath.Join(h.Dir, ".ssh/login")))
}

// sshdWithoutHome returns a directory for PATH, whose sshd gives its sessions an empty home, as [NewSSHD] does.
func sshdWithoutHome(t testing.TB) string {
	dir := TempDir(t)
	program, err := exec.LookPath("sshd")
	if err != nil {
		program = "/usr/sbin/sshd" // not on an ordinary account's PATH
	}
	// The last argument is the configuration, and only the first SetEnv counts.
	script := fmt.Sprintf(`#!/bin/sh
for config; do :; done
exec %s -o "$(/bin/sed -n 's|^SetEnv |&HOME=%s |p' "$config")" "$@"
`, target.Quote(program), TempDir(t))
	// A child forked meanwhile would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Check(t, os.WriteFile(filepath.Join(dir, "sshd"), []byte(script), 0o700))
	return dir
}
