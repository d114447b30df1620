package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/owlmux/owlmux/pkg/shellword"
)

// systemd refuses a quote or a backslash in a program's path, but not in an argument, so sh starts the relay.
// tmux is sshd's child and never the relay's, so none of this reaches a session.
const unit = `# ` + mark + ` Make changes with "systemctl edit".
[Unit]
Description=OwlMux relay
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh -c 'exec "$$@"' sh %s
SyslogIdentifier=owlmux-relay
Restart=always
RestartSec=2
UMask=0077
NoNewPrivileges=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
%s
[Install]
WantedBy=%s
`

// An account's own manager cannot do these, or only where it may make user namespaces.
const confinement = `User=%s
CapabilityBoundingSet=
ProtectSystem=strict
ProtectHome=tmpfs
BindPaths=%s
BindReadOnlyPaths=%s
PrivateTmp=yes
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
SystemCallFilter=~@privileged
`

// managerStart is how long an account's manager may take to start.
const managerStart = 15 * time.Second

type systemd struct{}

func (systemd) file(s Service, home string) string {
	if s.System {
		return filepath.Join("/etc/systemd/system", unitName(s))
	}
	return filepath.Join(home, ".config/systemd/user", unitName(s))
}

func unitName(s Service) string { return s.Name() + ".service" }

func (systemd) definition(s Service) string {
	// Only a command line expands variables.
	command := strings.ReplaceAll(unitWords("", s.command()...), "$", "$$")
	if !s.System {
		return fmt.Sprintf(unit, command, "", "default.target")
	}
	reads := unitWords("-", append([]string{s.Program}, s.Reads...)...)
	return fmt.Sprintf(unit, command, fmt.Sprintf(confinement, s.Owner.Uid, unitWords("", s.State), reads), "multi-user.target")
}

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)

func unitWords(prefix string, words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = `"` + prefix + unitEscapes.Replace(word) + `"`
	}
	return strings.Join(quoted, " ")
}

func (systemd) reach(ctx context.Context, s Service) (caveat string, err error) {
	// This is how sd_booted(3) tells.
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return "", fmt.Errorf("%w: systemd is not running", ErrNoManager)
	}
	if s.System {
		return "", nil
	}
	linger := "sudo loginctl enable-linger " + shellword.Quote(s.Owner.Username)
	// Lingering also starts the account's manager, where no login has.
	_, _ = run(ctx, nil, "loginctl", "--no-ask-password", "enable-linger", s.Owner.Uid)
	patience := managerStart
	if answer, _ := run(ctx, nil, "loginctl", "show-user", "--property=Linger", s.Owner.Uid); answer != "Linger=yes" {
		caveat = "It stops when you log out, and does not start at boot, until you run: " + linger
		patience = time.Nanosecond // nothing is starting it
	}
	if _, err := backoff.Retry(ctx, func() (any, error) { return nil, systemctl(ctx, s, "daemon-reload") }, backoff.WithMaxElapsedTime(patience)); err != nil {
		return "", fmt.Errorf("%w: this account's systemd does not answer: %w; start it with `%s`, or add --system", ErrNoManager, err, linger)
	}
	return caveat, nil
}

func (systemd) restart(ctx context.Context, s Service) error {
	// enable reloads the definitions too.
	if err := systemctl(ctx, s, "enable", unitName(s)); err != nil {
		return err
	}
	return systemctl(ctx, s, "restart", unitName(s))
}

func (systemd) remove(ctx context.Context, s Service) error {
	if err := systemctl(ctx, s, "disable", "--now", unitName(s)); err != nil {
		return err
	}
	if err := os.Remove(s.File()); err != nil {
		return err
	}
	return systemctl(ctx, s, "daemon-reload")
}

func systemctl(ctx context.Context, s Service, args ...string) error {
	var env []string
	if !s.System {
		// After su or sudo, these are missing or are another account's.
		runtime := "/run/user/" + s.Owner.Uid
		env, args = []string{"XDG_RUNTIME_DIR=" + runtime, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + runtime + "/bus"}, append([]string{"--user"}, args...)
	}
	_, err := run(ctx, env, "systemctl", args...)
	return err
}
