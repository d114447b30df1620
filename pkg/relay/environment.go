package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const environmentFile = "environment.json"

// networkVariables decide how a relay reaches its server. The proxies' may also be in lower case.
var networkVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}

// Environment holds those variables for a service, which has no shell to
// inherit them from. A proxy's URL can hold a password, so no unit has them.
type Environment map[string]string

// OwnEnvironment is this process's, with its paths made absolute.
func OwnEnvironment() Environment {
	own := Environment{}
	for _, name := range networkVariables {
		value, isProxy := os.Getenv(name), strings.HasSuffix(name, "_PROXY")
		if value == "" && isProxy {
			value = os.Getenv(strings.ToLower(name))
		}
		if value != "" && !isProxy && !strings.Contains(value, ":") {
			value, _ = filepath.Abs(value)
		}
		if value != "" {
			own[name] = value
		}
	}
	return own
}

// Paths lists the files and directories that it names.
func (e Environment) Paths() []string {
	paths := filepath.SplitList(e["SSL_CERT_DIR"])
	if file := e["SSL_CERT_FILE"]; file != "" {
		paths = append(paths, file)
	}
	return paths
}

// Save stores it in a state's directory, for that account alone.
func (e Environment) Save(dir string, uid int) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, environmentFile), renameio.WithStaticPermissions(0o600), renameio.WithTempDir(dir))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := errors.Join(file.Chown(uid, -1), json.NewEncoder(file).Encode(e)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// LoadEnvironment returns what is stored in dir, which may be nothing.
func LoadEnvironment(dir string) (stored Environment, err error) {
	path := filepath.Join(dir, environmentFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// The decoder's own error could quote a part of a password.
	if err == nil && json.Unmarshal(text, &stored) != nil {
		err = fmt.Errorf("%s is damaged; delete it, and run `owlmux-relay service install` again", path)
	}
	return stored, err
}

// ForgetEnvironment deletes what is stored in dir.
func ForgetEnvironment(dir string) error { return os.RemoveAll(filepath.Join(dir, environmentFile)) }

// AdoptEnvironment gives this process each variable that is stored in dir and that it lacks.
// It must come before the first dial.
func AdoptEnvironment(dir string) error {
	stored, err := LoadEnvironment(dir)
	own := OwnEnvironment()
	for _, name := range networkVariables {
		if own[name] == "" && stored[name] != "" {
			err = errors.Join(err, os.Setenv(name, stored[name]))
		}
	}
	return err
}
