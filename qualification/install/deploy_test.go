package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	for unit, manager := range map[string]string{"owlmux-server.service": "--system", "owlmux-local.service": "--user"} {
		write(t, strings.Replace(read(t, rig.Root(), "deploy/systemd", unit), "ExecStart=", "ExecStart="+rig.BinDir()+"/", 1), dir, unit)
		// It only warns of a setting that it does not know, and also of this host's own units.
		if out := run(t, dir, `XDG_RUNTIME_DIR=$PWD systemd-analyze verify --man=no "$1" "./$2"`, manager, unit); strings.Contains(out, unit) {
			t.Error(out)
		}
	}
}

func TestComposeAcceptsItsFile(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(rig.TempDir(t), "deploy/container")
	write(t, read(t, rig.Root(), "deploy/container/compose.yaml"), dir, "compose.yaml")
	const config = "unset OWLMUX_PUBLIC_URL; docker-compose --file compose.yaml config"
	refusal, _ := try(dir, config)
	wantText(t, refusal, "set it in .env")
	write(t, "OWLMUX_PUBLIC_URL=https://owl.example.com\r\n", dir, ".env")
	wantText(t, run(t, dir, config), "OWLMUX_PUBLIC_URL: https://owl.example.com\n")
}

func TestEveryFlagAndVariableInDeployExists(t *testing.T) {
	t.Parallel()
	var help string
	for _, command := range []string{"serve", "machines list"} {
		help += rig.Run(t, nil, "", "owlmux-server", append(strings.Fields(command), "--help")...).Succeeds()
	}
	name := regexp.MustCompile(`OWLMUX_[A-Z_]+|--[a-z][a-z-]+`)
	known := name.FindAllString(help, -1)
	uses := run(t, rig.Root(), `grep -rHoE 'OWLMUX_[A-Z_]+|owlmux-server serve( --[a-z=-]+( /[a-z/]+)?)+' deploy docs/install.md`)
	wantText(t, uses, "owlmux.yaml:OWLMUX_PEER_LISTEN", "owlmux-local.service:owlmux-server serve --local")
	for line := range strings.Lines(uses) {
		for _, used := range name.FindAllString(line, -1) {
			if !slices.Contains(known, used) {
				t.Errorf("the server has no %s: %s", used, line)
			}
		}
	}
}
