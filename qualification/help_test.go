package qualification

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

var programs = []string{"owlmux-server", "owlmux-relay"}

// helps holds the --help of a command and of all below it, each by its words.
func helps(t *testing.T, words ...string) map[string]string {
	help := rig.Run(t, nil, "", words[0], append(words[1:], "--help")...).Succeeds()
	all := map[string]string{strings.Join(words, " "): help}
	_, commands, _ := strings.Cut(help, "\nCommands:\n")
	for _, command := range regexp.MustCompile(`(?m)^  (\S+(?: \S+)*)`).FindAllStringSubmatch(commands, -1) {
		for name, help := range helps(t, append(words[:1:1], strings.Fields(command[1])...)...) {
			all[name] = help
		}
	}
	return all
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	var commands int
	for _, program := range programs {
		for name, help := range helps(t, program) {
			if strings.Contains(help, "\nCommands:\n") && name != program {
				continue
			}
			commands++
			_, examples, _ := strings.Cut(help, "\nExamples:\n")
			calls := regexp.MustCompile(`(?m)^    .*?(`+name+`\b(?:[^|<>&)'\n]|'[^'\n]*')*)`).FindAllStringSubmatch(examples, -1)
			if calls == nil {
				t.Errorf("%s --help has no example of it", name)
			}
			for _, call := range calls {
				// --help stops it once it has read its arguments.
				arguments, _, _ := strings.Cut(call[1], " -- ")
				rig.Script(t, nil, "", arguments+" --help").Succeeds()
			}
		}
	}
	if commands < 50 {
		t.Errorf("only %d commands were found", commands)
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	empty := rig.TempDir(t)
	for script, want := range map[string]int{
		"owlmux-server --version": 0, "owlmux-server machines list --data " + empty: 1, "owlmux-server machines lost": 80,
		"owlmux-relay --version": 0, "owlmux-relay run --state " + empty: 1, "owlmux-relay enroll": 80,
	} {
		rig.WantEqual(t, script, rig.Script(t, nil, "", script).Wait(), want)
	}
}

func TestVariablesAsAFileOfSettingsLeavesThem(t *testing.T) {
	t.Parallel()
	home := rig.TempDir(t)
	run := func(script string) *rig.Process {
		return rig.Script(t, []string{"XDG_DATA_HOME=" + home, "XDG_STATE_HOME=" + home}, "", script)
	}
	run(`OWLMUX_ACME= OWLMUX_NODE= OWLMUX_LEASE_TTL= OWLMUX_LOG_LEVEL="$(printf 'warn\r')" owlmux-server serve --listen 127.0.0.1:99999`).Fails("invalid port")
	run("OWLMUX_DATA= owlmux-server whoami").Fails(home + "/owlmux;")
	run("OWLMUX_STATE= owlmux-relay status").Fails(home + "/owlmux-relay;")
	run("owlmux-server whoami --data ''").Fails("--data", "the path is empty")
	run("OWLMUX_KEYS_ADD_EXPIRES_IN= owlmux-server keys add bob --role viewer").Fails("--expires-in")
}

func TestTabCompletesInEachShell(t *testing.T) {
	t.Parallel()
	tmux, home := rig.NewTmux(t), rig.TempDir(t)
	for shell, setUp := range map[string]struct{ flags, line string }{
		"bash": {"--norc", "source <(owlmux-server completion bash); source <(owlmux-relay completion bash)"},
		// The relay's is loaded as a package's is.
		"zsh":  {"-f", "owlmux-relay completion zsh > _owlmux-relay; fpath+=($PWD); autoload compinit; compinit -u -D; source <(owlmux-server completion zsh)"},
		"fish": {"--no-config", "owlmux-server completion fish | source; owlmux-relay completion fish | source"},
	} {
		pane := tmux.NewSession(shell, "cd "+home+"; touch unique-file; HOME=$PWD GORACE=atexit_sleep_ms=0 PATH="+rig.BinDir()+":$PATH exec "+
			rig.Must(exec.LookPath(shell))(t)+" "+setUp.flags)
		tmux.Run("send-keys", "-t", pane, setUp.line+"; echo re''ady", "Enter")
		tmux.WaitFor(pane, "ready")
		for typed, want := range map[string]string{
			"owlmux-server mach\treen\t--proxy-o\t": "owlmux-server machines reenroll --proxy-only",
			"owlmux-relay run --log-level wa\t":     "owlmux-relay run --log-level warn",
			"owlmux-relay run --state uniq\t":       "owlmux-relay run --state unique-file",
		} {
			tmux.Run("send-keys", "-t", pane, "C-u", typed)
			tmux.WaitFor(pane, want)
		}
	}
}
