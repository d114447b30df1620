package matrix

import (
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestMain(m *testing.M) { rig.Main(m) }

// startupFiles are what each shell reads for a command from sshd. dash reads none.
var startupFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshenv", "fish": ".config/fish/config.fish"}

// newHome has no first-run questions, and none of the work that fish does for a new user.
func newHome(t *testing.T, shell string) *rig.Home {
	home := rig.NewHome(t, shell)
	home.Write(".zshrc", "")
	home.Write(".local/share/fish/generated_completions/none", "")
	return home
}

// addMachine adds a Machine for an account with this home. It is not yet connected.
func addMachine(server *rig.Server, name string, tmux *rig.Tmux, home *rig.Home, args ...string) *rig.Machine {
	m := server.AddMachine(name, tmux, args...)
	m.Home = home
	return m
}

// list runs a listing command, whatever the user's hooks print or fail at, and whatever is aliased.
func list(tmux *rig.Tmux, format string, command ...string) (rows []string) {
	command[0] = tmuxctl.Unaliased(command[0])
	out, _ := tmux.Try(append(command, "-F", "row:"+format)...)
	for line := range strings.SplitSeq(out, "\n") {
		if row, found := strings.CutPrefix(line, "row:"); found {
			rows = append(rows, row)
		}
	}
	return rows
}
