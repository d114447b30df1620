package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// tmuxVariable names a binary that every test uses in place of its own choice.
const tmuxVariable = "OWLMUX_TEST_TMUX"

// Version is one tmux binary.
type Version struct{ Name, Binary string }

// Versions are the oldest tmux and the newest, and in "make qualify" those between.
// scripts/setup installs them.
func Versions(t testing.TB) (versions []Version) {
	t.Helper()
	if chosen := os.Getenv(tmuxVariable); chosen != "" {
		return []Version{Must(versionOf(chosen))(t)}
	}
	goal, names := "test", []string{"3.2a", "newest"}
	if Qualifying() {
		goal, names = "qualify", []string{"3.2a", "3.3a", "3.4", "3.5a", "newest"}
	}
	module := string(Must(exec.Command("go", "env", "GOMOD").Output())(t))
	for _, name := range names {
		version, err := versionOf(filepath.Join(filepath.Dir(module), ".tools", "tmux", name, "bin", "tmux"))
		if err != nil {
			t.Fatalf("%v: run `scripts/setup %s`, or set %s to the one tmux to test", err, goal, tmuxVariable)
		}
		versions = append(versions, version)
	}
	return versions
}

func versionOf(binary string) (Version, error) {
	out, err := exec.Command(binary, "-V").Output()
	return Version{strings.TrimPrefix(strings.TrimSpace(string(out)), "tmux "), binary}, err
}

// EachVersion runs a subtest on a private tmux of each of [Versions].
func EachVersion(t *testing.T, test func(*testing.T, *Tmux)) {
	t.Helper()
	for _, version := range Versions(t) {
		t.Run(version.Name, func(t *testing.T) { test(t, NewTmuxOf(t, version.Binary)) })
	}
}
