package tmuxhost

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/tmuxctl"
)

// installation is what the Machine says about its tmux. The boot id cannot go
// stale, since the tunnel does not outlive a reboot.
type installation struct {
	binary, version, socket, boot string
	// running is the server's version as this binary saw it, and complaint what it said instead.
	running, complaint string
	// absentLocale says that the login names a locale that is not installed, as fish does when it is given none.
	absentLocale bool
}

// usualPlaces are where people install a tmux of their own.
const usualPlaces = `"$HOME/.local/bin" "$HOME/bin" "$HOME/.nix-profile/bin" /opt/homebrew/bin /home/linuxbrew/.linuxbrew/bin ` +
	`/opt/local/bin /usr/local/bin /run/current-system/sw/bin /snap/bin`

// everyTmux puts first the places that sshd's short PATH leaves out, as the user's own PATH does.
const everyTmux = `for dir in ` + usualPlaces + `; do case :$PATH: in *:"$dir":*) ;; *) describe "$dir/tmux" ;; esac; done
describe "$(command -v tmux)"
for dir in ` + usualPlaces + `; do case :$PATH: in *:"$dir":*) describe "$dir/tmux" ;; esac; done`

// lookScript prints fields that end in NUL: the socket, the boot id and the locale, then three for each tmux.
const lookScript = `socket=%s; unset TMUX TMUX_PANE
describe() {
	tmux=$1
	[ -f "$tmux" ] && [ -x "$tmux" ] && printf '%%s\000' "$tmux" "$("$tmux" -V)" "$(%s -N %s 2>&1)"
}
printf '%%s\000' "$socket" "$(cat /proc/sys/kernel/random/boot_id 2>/dev/null || /usr/sbin/sysctl -n kern.bootsessionuuid 2>/dev/null)" "$(locale 2>&1)"
%s`

// Any version can answer askVersion, and a hook may add to the answer.
var (
	askVersion    = tmuxctl.Unaliased("display-message -p '#{version}'")
	versionAnswer = regexp.MustCompile(`^([a-z]+-)?\d+\.\d+\S*|^master\b`)
)

func (h *Host) installed(ctx context.Context) (*installation, error) {
	h.mu.Lock()
	install := h.install
	h.mu.Unlock()
	if install != nil {
		return install, nil
	}

	found, stderr, err := h.look(ctx)
	if err != nil {
		// Looking changed nothing, however it ended.
		return nil, problem.From(err)
	}
	if len(found) == 0 {
		return nil, h.missing()
	}
	install = slices.MaxFunc(found, func(a, b *installation) int { return a.merit() - b.merit() })
	if !install.isTmux() {
		return nil, problem.New(problem.TmuxIncompatible, "%s does not run as tmux. Repair it, or add the Machine with --tmux PATH. %s", install.binary, stderr)
	}
	if !tmuxctl.Supports(install.version) {
		return nil, problem.New(problem.TmuxTooOld, "%s is %s, and OwlMux needs %s or later. Upgrade tmux on the Machine.",
			install.binary, install.version, tmuxctl.OldestVersion)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.install = install
	return install, nil
}

// look lists every tmux that could be meant, the likeliest first.
func (h *Host) look(ctx context.Context) (found []*installation, stderr string, err error) {
	candidates, socket := everyTmux, `"${TMUX_TMPDIR:-/tmp}/tmux-$(id -u)/default"`
	if h.config.Binary != "" {
		candidates = "describe " + pathWord(h.config.Binary)
	}
	if h.config.Socket != "" {
		socket = pathWord(h.config.Socket)
	}
	out, err := h.runShell(ctx, fmt.Sprintf(lookScript, socket, h.tmux(), askVersion, candidates))
	return parseInstallations(string(out.Stdout)), out.Stderr, err
}

func parseInstallations(printed string) (found []*installation) {
	fields := strings.Split(printed, "\x00")
	for i := 3; i+3 < len(fields); i += 3 {
		found = append(found, &installation{
			socket: fields[0], boot: fields[1], binary: fields[i], version: fields[i+1],
			absentLocale: strings.Contains(fields[2], "Cannot set LC_CTYPE"),
			running:      versionAnswer.FindString(fields[i+2]), complaint: fmt.Sprintf("%.300s", fields[i+2]),
		})
	}
	return found
}

// merit prefers the binary that started the server, since no other is sure to work with it.
func (i *installation) merit() int {
	switch {
	case !i.isTmux():
		return 0
	case !tmuxctl.Supports(i.version):
		return 1
	case i.running == "":
		return 2
	case i.mismatched():
		return 3
	}
	return 4
}

func (i *installation) isTmux() bool { return strings.HasPrefix(i.version, "tmux ") }

func (i *installation) mismatched() bool { return i.running != "" && i.version != "tmux "+i.running }

// expects reports whether the choice of binary still holds for a server of this version.
func (i *installation) expects(version string) bool {
	return version == i.running || i.version == "tmux "+version
}

func (i *installation) incompatible(detail string) error {
	return problem.New(problem.TmuxIncompatible,
		"%s (%s) cannot talk to the server on %s. Add the Machine with the --tmux that started that server, or restart it when its work is done. %s",
		i.binary, i.version, i.socket, detail)
}

func (h *Host) forgetInstallation() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.install = nil
}

func (h *Host) missing() error {
	if h.config.Binary != "" {
		return problem.New(problem.TmuxMissing, "There is no tmux at %s on the Machine. Install it there, or add the Machine with another --tmux.", h.config.Binary)
	}
	return problem.New(problem.TmuxMissing,
		"tmux was not found on the Machine. Install tmux %s or later, or add the Machine with --tmux PATH.", tmuxctl.OldestVersion)
}

// preamble sets $tmux and $socket. sshd often gives no locale, and a server
// started without one would hand that to every shell in it.
func (i *installation) preamble() string {
	unwanted := "TMUX TMUX_PANE"
	if i.absentLocale {
		unwanted += " LC_ALL LC_CTYPE LANG"
	}
	return fmt.Sprintf(`tmux=%s socket=%s; unset %s
[ -n "$LC_ALL$LC_CTYPE$LANG" ] || { LANG=C.UTF-8; [ -d /System/Library ] && LANG=en_US.UTF-8; export LANG; }`,
		target.Quote(i.binary), target.Quote(i.socket), unwanted)
}

// pathWord quotes a path, letting a leading ~/ mean the account's home.
func pathWord(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return `"$HOME"/` + target.Quote(rest)
	}
	return target.Quote(path)
}
