package tmuxhost

import (
	"context"
	"fmt"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/tmuxctl"
)

// installation is what the Machine says about its tmux. The boot id cannot go
// stale, since the tunnel does not outlive a reboot.
type installation struct{ binary, version, socket, boot string }

// usualPlaces are tried after PATH, which sshd keeps short.
const usualPlaces = `"$(command -v tmux)" "$HOME/.local/bin/tmux" "$HOME/bin/tmux" /opt/homebrew/bin/tmux /usr/local/bin/tmux ` +
	`/home/linuxbrew/.linuxbrew/bin/tmux /opt/local/bin/tmux "$HOME/.nix-profile/bin/tmux" /run/current-system/sw/bin/tmux /snap/bin/tmux`

func (h *Host) installed(ctx context.Context) (*installation, error) {
	h.mu.Lock()
	install := h.install
	h.mu.Unlock()
	if install != nil {
		return install, nil
	}

	candidates, socket := usualPlaces, `"${TMUX_TMPDIR:-/tmp}/tmux-$(id -u)/default"`
	if h.config.Binary != "" {
		candidates = pathWord(h.config.Binary)
	}
	if h.config.Socket != "" {
		socket = pathWord(h.config.Socket)
	}
	out, err := h.runShell(ctx, fmt.Sprintf(`
for tmux in %s ""; do [ -f "$tmux" ] && [ -x "$tmux" ] && break; done
[ -n "$tmux" ] || exit %d
printf '%%s\n' "$tmux" "$("$tmux" -V)" %s "$(cat /proc/sys/kernel/random/boot_id 2>/dev/null || /usr/sbin/sysctl -n kern.bootsessionuuid 2>/dev/null)"`,
		candidates, statusMissing, socket))
	if err != nil {
		// Looking changed nothing, however it ended.
		return nil, problem.From(err)
	}
	if out.Status == statusMissing {
		return nil, h.missing()
	}
	lines := strings.Split(string(out.Stdout), "\n")
	if len(lines) != 5 || !strings.HasPrefix(lines[1], "tmux ") {
		return nil, problem.New(problem.TmuxIncompatible, "%s does not run as tmux. Repair it, or add the Machine with --tmux PATH. %s", lines[0], out.Stderr)
	}
	install = &installation{binary: lines[0], version: lines[1], socket: lines[2], boot: lines[3]}
	if !tmuxctl.Supports(install.version) {
		return nil, problem.New(problem.TmuxTooOld, "%s is %s, and OwlMux needs %s or later. Upgrade tmux on the Machine.",
			install.binary, install.version, tmuxctl.OldestVersion)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.install = install
	return install, nil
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
	return fmt.Sprintf(`tmux=%s socket=%s; unset TMUX TMUX_PANE
[ -n "$LC_ALL$LC_CTYPE$LANG" ] || { LANG=C.UTF-8; [ -d /System/Library ] && LANG=en_US.UTF-8; export LANG; }`,
		target.Quote(i.binary), target.Quote(i.socket))
}

// pathWord quotes a path, letting a leading ~/ mean the account's home.
func pathWord(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return `"$HOME"/` + target.Quote(rest)
	}
	return target.Quote(path)
}
