package qualification

import (
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// local starts "serve --local" on a private tmux.
func local(t testing.TB, args ...string) (server *rig.Server, machine string, tmux *rig.Tmux) {
	tmux = rig.NewTmux(t)
	server, machine = rig.NewLocalServer(t, tmux, args...)
	return server, machine, tmux
}

func waitSize(t testing.TB, tmux *rig.Tmux, target, want string) {
	t.Helper()
	rig.Eventually(t, "the window is "+want, func() bool { return tmux.WindowSize(target) == want })
}
