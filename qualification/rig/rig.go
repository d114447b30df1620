// Package rig sets up real parts for tests: tmux, sshd, PostgreSQL and the built
// binaries, all private and on loopback, and all ended with the test. It knows
// the product only through its command line and its API.
package rig

import (
	"flag"
	"os"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous because a passing test never uses it up.
const Patience = 60 * time.Second

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !HoldsInTime(condition) {
		t.Fatalf("timed out waiting until %s", what)
	}
}

// HoldsInTime is Eventually for a caller that cannot fail the test.
func HoldsInTime(condition func() bool) bool {
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Must returns a function that fails the test on an error, and otherwise gives the value.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Qualifying reports whether this is "make qualify".
func Qualifying() bool { return os.Getenv("OWLMUX_QUALIFY") != "" }

// Rounds is quick in CI, and ten times that in "make qualify".
func Rounds(quick int) int { return Either(quick, 10*quick) }

// Either is quick in CI, and long in "make qualify".
func Either[T any](quick, long T) T {
	if Qualifying() {
		return long
	}
	return quick
}

// TempDir is short, unlike the testing package's, since sockets go in it.
func TempDir(t testing.TB) string {
	dir := Must(os.MkdirTemp("", "owl"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// SeedProperties makes a package's property tests repeat exactly, unless -rapid.seed says otherwise.
func SeedProperties() { _ = flag.Set("rapid.seed", "1") }
