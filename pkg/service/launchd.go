package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Without ProcessType, launchd throttles a job's CPU and I/O, which keys would wait for.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ` + mark + ` -->
<plist version="1.0">
<dict>
	<key>Label</key>%s
	<key>ProgramArguments</key><array>%s</array>
	<key>KeepAlive</key><true/>
	<key>ProcessType</key><string>Interactive</string>%s
</dict>
</plist>
`

// unloadTimeout is longer than launchd waits for a job to exit.
const unloadTimeout = 30 * time.Second

type launchd struct{}

func (launchd) file(s Service, home string) string {
	if s.System {
		return filepath.Join("/Library/LaunchDaemons", s.Name()+".plist")
	}
	return filepath.Join(home, "Library/LaunchAgents", s.Name()+".plist")
}

func (launchd) definition(s Service) string {
	var account string
	if s.System {
		account = "\n\t<key>UserName</key>" + plistStrings(s.Owner.Username)
	}
	return fmt.Sprintf(plist, plistStrings(s.Name()), plistStrings(s.command()...), account)
}

func plistStrings(texts ...string) string {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString("<string>" + html.EscapeString(text) + "</string>")
	}
	return all.String()
}

func domain(s Service) string {
	if s.System {
		return "system"
	}
	return "gui/" + s.Owner.Uid
}

func (launchd) reach(ctx context.Context, s Service) (caveat string, err error) {
	if s.System {
		return "", nil
	}
	if _, err := run(ctx, nil, "launchctl", "print", domain(s)); err != nil {
		return "", fmt.Errorf("%w: this account is not logged in at the Mac's screen; add --system", ErrNoManager)
	}
	return "It runs while you are logged in at this Mac's screen. To run it from boot, install it again with --system.", nil
}

func (launchd) restart(ctx context.Context, s Service) error {
	unload(ctx, s)
	// A job cannot be loaded until its predecessor has gone, which bootout does not wait for.
	_, err := backoff.Retry(ctx, func() (string, error) {
		return run(ctx, nil, "launchctl", "bootstrap", domain(s), s.File())
	}, backoff.WithMaxElapsedTime(unloadTimeout))
	return err
}

func (launchd) remove(ctx context.Context, s Service) error {
	unload(ctx, s)
	return os.Remove(s.File())
}

// unload fails for a job that is not loaded, which is as good.
func unload(ctx context.Context, s Service) {
	_, _ = run(ctx, nil, "launchctl", "bootout", domain(s)+"/"+s.Name())
}
