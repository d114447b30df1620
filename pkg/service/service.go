// Package service owns the relay's place with a service manager: its systemd
// unit or launchd job, and the commands that start and remove it. It must not
// know what a relay does, or what is in its state.
package service

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	baseName       = "owlmux-relay"
	maxPath        = 1024
	commandTimeout = 2 * time.Minute
	// mark tells our definitions from those that people wrote.
	mark = `Written by "owlmux-relay service install", which replaces it.`
)

// ErrNoManager says that nothing here can keep a service running.
var ErrNoManager = errors.New("no service manager can be used here")

// Service is the relay of one Machine.
type Service struct {
	// Program and State are absolute.
	Program, State string
	// Reads are the other paths that it needs.
	Reads []string
	// System is for the system's manager, which runs it as Owner. Otherwise it is for this account's.
	System bool
	Owner  *user.User
}

// manager is systemd or launchd.
type manager interface {
	// file is where the service's definition goes.
	file(s Service, home string) string
	definition(Service) string
	// reach fails with [ErrNoManager]. Its caveat says what would still stop the service.
	reach(context.Context, Service) (caveat string, err error)
	restart(context.Context, Service) error
	remove(context.Context, Service) error
}

func hostManager() manager {
	if runtime.GOOS == "darwin" {
		return launchd{}
	}
	return systemd{}
}

var oddCharacters = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Name is plain for the usual state of the manager's own account, and distinct for any other.
func (s Service) Name() string {
	if s.State == filepath.Join(s.home(), ".local", "state", baseName) {
		return baseName
	}
	word := strings.TrimPrefix(oddCharacters.ReplaceAllString(filepath.Base(s.State), "-"), baseName)
	return baseName + "-" + strings.TrimLeft(fmt.Sprintf("%.32s-%.4x", strings.Trim(word, "-"), sha256.Sum256([]byte(s.State))), "-")
}

// home is that of the manager's account.
func (s Service) home() string {
	if s.System {
		if root, err := user.LookupId("0"); err == nil {
			return root.HomeDir
		}
	}
	return s.Owner.HomeDir
}

// File is the path of its definition.
func (s Service) File() string { return hostManager().file(s, s.home()) }

// Installed reports whether it has a definition of ours.
func (s Service) Installed() bool {
	text, _ := os.ReadFile(s.File())
	return bytes.Contains(text, []byte(mark))
}

func (s Service) command() []string { return []string{s.Program, "run", "--state", s.State} }

// Install defines the service and starts it afresh, also at each boot. The caveat, if any, says what that still takes.
func (s Service) Install(ctx context.Context) (caveat string, err error) {
	for _, path := range append([]string{s.Program, s.State}, s.Reads...) {
		if !problem.IsText(path, maxPath) || !filepath.IsAbs(path) {
			return "", fmt.Errorf("a service cannot use the path %q; choose a full one, in UTF-8 and without control characters", path)
		}
	}
	if _, err := os.Lstat(s.File()); err == nil && !s.Installed() {
		return "", fmt.Errorf("%s is not OwlMux's own, so it was left as it is; restart that service yourself, or delete the file and run `owlmux-relay service install`", s.File())
	}
	m := hostManager()
	if caveat, err = m.reach(ctx, s); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(s.File()), 0o755); err != nil {
		return "", err
	}
	if err := renameio.WriteFile(s.File(), []byte(m.definition(s)), 0o644, renameio.WithStaticPermissions(0o644), renameio.WithTempDir(filepath.Dir(s.File()))); err != nil {
		return "", err
	}
	return caveat, m.restart(ctx, s)
}

// Uninstall stops the service, and deletes its definition.
func (s Service) Uninstall(ctx context.Context) error { return hostManager().remove(ctx, s) }

// run puts what a failed command said into its error.
func run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if out = bytes.TrimSpace(out); err != nil {
		err = fmt.Errorf("`%s %s` failed: %s (%w)", program, strings.Join(args, " "), out, err)
	}
	return string(out), err
}
