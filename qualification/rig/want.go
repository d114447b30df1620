package rig

import (
	"strings"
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
	var got string
	HoldsInTime(func() bool {
		got = received()
		return len(got) >= len(want) || !strings.HasPrefix(want, got)
	})
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	t.Fatalf("the program read %d bytes, want %d. After %d, which end in %q, it read %.100q, want %.100q",
		len(got), len(want), same, got[max(0, same-20):same], got[same:], want[same:])
}
