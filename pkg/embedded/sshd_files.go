package embedded

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
)

const (
	configFile         = "sshd_config"
	hostKeyFile        = "ssh_host_ed25519_key"
	authorizedKeysFile = "authorized_keys"
)

const sshdConfig = `# Written again at every start of OwlMux.
HostKey %s
AuthorizedKeysFile %s
AllowUsers %s
UsePAM %s
SetEnv %s
AuthenticationMethods publickey
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin prohibit-password
LoginGraceTime 20
# The data directory is private, but those above it, such as /tmp, need not be.
StrictModes no
DisableForwarding yes
PermitUserRC no
PermitUserEnvironment no
PrintMotd no
PidFile none
Subsystem sftp internal-sftp
`

// sshdFiles is the directory of all that the private sshd reads.
type sshdFiles string

func (f sshdFiles) path(name string) string { return filepath.Join(string(f), name) }

func (f sshdFiles) write(name string, data []byte) error {
	return WriteFile(f.path(name), data, 0o600)
}

// prepare writes the configuration and returns the host key, made on first use.
func (f sshdFiles) prepare() (ssh.PublicKey, error) {
	// OpenSSH 10 reads these as a pattern, and older versions know no escape.
	if strings.ContainsAny(string(f), "*?[\\\r\n") {
		return nil, fmt.Errorf(`sshd cannot use a path with *, ?, [, \ or a line break, such as %q; choose another with --data`, f)
	}
	account, err := user.Current()
	if err != nil {
		return nil, fmt.Errorf("this account has no name: %w; add it to /etc/passwd", err)
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	if err := SyncDir(filepath.Dir(string(f))); err != nil {
		return nil, err
	}
	// Without PAM, sshd refuses even a key to an account whose password is
	// locked. Otherwise PAM stays off: it is the system's configuration, it is
	// slow, and it fails in many containers.
	usePAM := "no"
	if shadow, _ := os.ReadFile("/etc/shadow"); strings.Contains("\n"+string(shadow), "\n"+account.Username+":!") {
		usePAM = "yes"
	}
	config := fmt.Sprintf(sshdConfig,
		quote(f.path(hostKeyFile)),
		quote(strings.ReplaceAll(f.path(authorizedKeysFile), "%", "%%")),
		quote(account.Username+"@127.0.0.1"),
		usePAM,
		sessionEnvironment())
	if err := f.write(configFile, []byte(config)); err != nil {
		return nil, err
	}
	return f.hostKey()
}

func (f sshdFiles) hostKey() (ssh.PublicKey, error) {
	text, err := os.ReadFile(f.path(hostKeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		text, err = f.createHostKey()
	}
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err != nil {
		return nil, fmt.Errorf("the host key %s is damaged: %w; restore it, or delete it and re-enroll this Machine", f.path(hostKeyFile), err)
	}
	return signer.PublicKey(), nil
}

func (f sshdFiles) createHostKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	text := pem.EncodeToMemory(block)
	return text, f.write(hostKeyFile, text)
}

// sessionEnvironment is the little that a session needs of our environment to
// find the same tmux, configuration and tmux server as the user who started us.
func sessionEnvironment() string {
	var words []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		wanted := name == "PATH" || name == "HOME" || name == "TMUX_TMPDIR" || name == "LANG" || strings.HasPrefix(name, "LC_")
		if wanted && !strings.ContainsAny(variable, "\r\n") {
			words = append(words, quote(variable))
		}
	}
	if len(words) == 0 {
		return "LANG=C" // SetEnv takes at least one, and this is the default
	}
	return strings.Join(words, " ")
}

// quote makes one word of sshd_config.
func quote(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}
