package rig

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
)

// WantProblem requires a problem with this code.
func WantProblem(t testing.TB, err error, code problem.Code) {
	t.Helper()
	if !problem.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

// WantEqual requires that got is want.
func WantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// WaitReceived requires that a recorder's program comes to have read exactly want.
func WaitReceived(t testing.TB, received func() string, want string) {
	t.Helper()
	Eventually(t, "the program has read enough", func() bool { return len(received()) >= len(want) })
	if got := received(); got != want {
		t.Fatalf("the program read %d bytes, %.200q, want %d, %.200q", len(got), got, len(want), want)
	}
}
