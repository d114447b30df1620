package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

const (
	printing = `echo Welcome; printf 'no newline'; printf '\033]0;title\007\377\000' ; printf 'to stderr' >&2` + "\n"
	aliasing = "alias tmux=false; alias cat=false; alias sh=false; alias printf=false\n"
)

// startups are start-up files that run for every command, with no test for a terminal.
var startups = []struct{ name, shell, file string }{
	{"prints and aliases", "bash", printing + aliasing},
	{"prints and aliases", "zsh", printing + aliasing},
	{"prints and aliases", "fish", printing + aliasing},
	{"asks", "bash", `printf 'Update? [Y/n] '; read -r answer; read -r -n 3 another`},
	{"asks", "zsh", `[[ -o interactive ]] || read -r answer`},
	{"asks", "fish", `status is-interactive; or read answer`},
	{"is slow and leaves a job", "bash", "sleep 1; sleep 5 &"},
	{"is strict", "bash", "set -euo pipefail -o noclobber -o noglob; export SHELLOPTS; umask 777; IFS=:"},
	{"changes the environment", "zsh", "cd /; export PATH=/nonexistent TMUX=/nonexistent,1,0 TMUX_PANE=%9 TMUX_TMPDIR=/nonexistent LC_ALL=xx_XX CDPATH=/"},
	{"becomes another shell", "bash", "exec zsh"},
}

func TestAnyStartupFile(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	for i, c := range startups {
		t.Run(c.shell+" "+c.name, func(t *testing.T) {
			machine := addMachine(server.In(t), fmt.Sprint("m", i), rig.NewTmux(t), newHome(t, c.shell))
			machine.Home.Write(startupFiles[c.shell], c.file+"\n")
			machine.Connect()
			newVisit(t, server, machine).work()
		})
	}
}

// No command at all can run through these, for ssh and scp neither.
func TestStartupFileThatRunsNoCommandIsExplained(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	var cases sync.WaitGroup
	defer cases.Wait()
	for i, c := range []struct{ file, evidence string }{
		{"exec tmux -S $HOME/socket", "not a terminal"},
		{"exec fish", ""},
		{"cat >/dev/null", ""},
	} {
		// They wait side by side.
		cases.Go(func() {
			t.Run(c.file, func(t *testing.T) {
				machine := addMachine(server.In(t), fmt.Sprint("m", i), rig.NewTmux(t), newHome(t, "bash"))
				machine.Home.Write(".bashrc", c.file+"\n")
				machine.Authorize()
				machine.Enroll(string(machine.Invitation.Token)).Fails("start-up files", "[ -t 0 ]", c.evidence)
			})
		})
	}
}

// The account has its own tmux and socket directory, and the system has another tmux.
func TestTmuxIsFoundInTheHome(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		for i, path := range []string{"/nonexistent", "$PATH"} {
			home := newHome(t, "bash")
			home.Write(".bashrc", fmt.Sprintf("export PATH=%s TMUX_TMPDIR=%s\n", path, tmux.Dir))
			rig.Check(t, os.Mkdir(filepath.Join(home.Dir, ".local/bin"), 0o700))
			rig.Check(t, os.Symlink(tmux.Binary, filepath.Join(home.Dir, ".local/bin/tmux")))
			machine := addMachine(server.In(t), fmt.Sprint(filepath.Base(t.Name()), "-", i), tmux, home, "--tmux", "", "--tmux-socket", "")
			machine.Connect()
			// The first look finds no server, so the choice of binary must not stick.
			rig.WantEqual(t, "the sessions", len(rig.Must(server.API.Sessions(t.Context(), machine.Name))(t)), 0)
			tmux.NewSession("native", "cat")
			newVisit(t, server, machine).work()
			tmux.Kill()
		}
	})
}
