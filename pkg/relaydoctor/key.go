package relaydoctor

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/shellword"
)

const (
	// comment ends each line that the server hands out.
	comment     = "owlmux"
	maxKeysFile = 16 << 20

	whereTheLineIs = "On the server, `owlmux-server credentials list` names the credentials, and `owlmux-server credentials show NAME` prints the line."
)

type account struct {
	name, home string
	uid        int
}

func (a account) isOurs() bool { return a.uid == os.Geteuid() }

// findAccount takes the home from the system's records, as sshd does.
func findAccount(name string) (account, error) {
	found, err := user.Current()
	if name != "" && (err != nil || found.Username != name) {
		found, err = user.Lookup(name)
	}
	if err != nil {
		return account{}, err
	}
	uid, err := strconv.Atoi(found.Uid)
	return account{found.Username, found.HomeDir, uid}, err
}

// examineKey cannot know the key, so it takes any line of OwlMux's.
func (d Doctor) examineKey(a account) doctor.Check {
	path := cmp.Or(d.AuthorizedKeys, filepath.Join(a.home, ".ssh", "authorized_keys"))
	text, err := readKeys(path)
	switch {
	case errors.Is(err, fs.ErrPermission) && !a.isOurs():
		return doctor.Key.NotChecked("This account may not read %s. Run doctor as %s, or as root.", path, a.name)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return doctor.Key.Fault("sshd cannot read the keys of %s (%v).", a.name, err).Advise("Make that a file of the account's own, with mode 600.")
	}
	fingerprints, damaged := findLines(text)
	switch {
	case len(fingerprints) == 0 && damaged > 0:
		return doctor.Key.Fault("Line %d of %s is OwlMux's, but is cut, wrapped, joined to another, or has lost its quotes.", damaged, path).
			Advise("Paste it again, whole and on a line of its own. %s", whereTheLineIs)
	case len(fingerprints) == 0 && d.Account == "" && d.AuthorizedKeys == "":
		return doctor.Key.Warning("%s has no line of OwlMux's, so the server cannot log in as %s.", path, a.name).
			Advise("If that is the Machine's account, add the line that enrolling shows. Otherwise give doctor --user, --authorized-keys or --proxy-only.")
	case len(fingerprints) == 0:
		return doctor.Key.Fault("%s has no line of OwlMux's, so the server cannot log in as %s.", path, a.name).Advise("Add it. %s", whereTheLineIs)
	}
	if refusal, found := strictModes(path, a); found {
		return refusal
	}
	return doctor.Key.OK("%s has OwlMux's key %s. Only `owlmux-server doctor` can tell that it is the right one.", path, strings.Join(fingerprints, " and "))
}

func readKeys(path string) (string, error) {
	// A FIFO must not hold the doctor up.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKeysFile))
	return string(text), err
}

// findLines returns the keys of OwlMux's lines, and the number of a line that was meant as one, or 0.
func findLines(text string) (fingerprints []string, damaged int) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || !strings.Contains(line, " "+comment) {
			continue
		}
		key, said, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		switch {
		case err == nil && said == comment && !slices.ContainsFunc(options, malformed):
			fingerprints = append(fingerprints, ssh.FingerprintSHA256(key))
		case err != nil, said == comment, strings.Contains(said, ssh.KeyAlgoED25519):
			damaged = i + 1
		}
	}
	return fingerprints, damaged
}

var option = regexp.MustCompile(`^[A-Za-z0-9-]+(=".*")?$`)

// malformed is stricter than the library, as sshd is. `echo` without quotes round the line eats those within it.
func malformed(text string) bool { return !option.MatchString(text) }

// strictModes follows sshd: the file, and each directory from there up to the home or else to the
// root, must belong to the account or to root, and be writable by nobody else.
func strictModes(path string, a account) (doubt doctor.Check, found bool) {
	path, _ = filepath.EvalSymlinks(path)
	home, _ := filepath.EvalSymlinks(a.home)
	for ; ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err != nil {
			return doubt, found
		}
		switch stat, _ := info.Sys().(*syscall.Stat_t); {
		case stat.Uid != 0 && int(stat.Uid) != a.uid:
			return doctor.Key.Fault("%s belongs to another account, so sshd's StrictModes refuses the keys of %s.", path, a.name).
				Advise("Run as root: chown %s %s", shellword.Quote(a.name), shellword.Quote(path)), true
		case info.Mode()&fs.ModeSticky != 0 && info.Mode()&0o002 != 0:
			return doctor.Key.Fault("The keys lie under %s, which everyone shares, so sshd's StrictModes refuses them.", path).
				Advise("Move them into the account's home."), true
		case info.Mode()&0o002 != 0:
			return doctor.Key.Fault("Anyone may write to %s, so sshd's StrictModes refuses the keys of %s.", path, a.name).
				Advise("Run: chmod go-w %s", shellword.Quote(path)), true
		case info.Mode()&0o020 != 0 && !found:
			// Debian's sshd allows a group whose only member is the account.
			doubt, found = doctor.Key.Warning("Its group may write to %s, which most builds of sshd refuse.", path).Advise("Run: chmod g-w %s", shellword.Quote(path)), true
		}
		if path == home || path == filepath.Dir(path) {
			return doubt, found
		}
	}
}
