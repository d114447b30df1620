package qualification

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// local starts "serve --local" on a private tmux.
func local(t testing.TB, args ...string) (server *rig.Server, machine string, tmux *rig.Tmux) {
	tmux = rig.NewTmux(t)
	server, machine = rig.NewLocalServer(t, tmux, args...)
	return server, machine, tmux
}

func wantProblem(t testing.TB, err error, code problem.Code) {
	t.Helper()
	if !problem.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// waitReceived requires that a recorder's program comes to have read exactly want.
func waitReceived(t testing.TB, received func() string, want string) {
	t.Helper()
	rig.Eventually(t, "the program has read enough", func() bool { return len(received()) >= len(want) })
	if got := received(); got != want {
		t.Fatalf("the program read %d bytes, %.200q, want %d, %.200q", len(got), got, len(want), want)
	}
}

func waitSize(t testing.TB, tmux *rig.Tmux, target, want string) {
	t.Helper()
	rig.Eventually(t, "the window is "+want, func() bool { return tmux.WindowSize(target) == want })
}
