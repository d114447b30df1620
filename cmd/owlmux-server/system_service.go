package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"
)

// Where owlmux-server.service keeps its things.
const (
	serviceData     = "/var/lib/owlmux"
	serviceSettings = "/etc/owlmux/server.env"
)

// BeforeReset runs before kong reads the environment. It gives root's commands the
// system service's data directory and settings, so that sudo is all they need.
func (commands) BeforeReset(parsed *kong.Context) error {
	if os.Geteuid() != 0 || !hasSystemService() || !meansSystemService(parsed) {
		return nil
	}
	// Only systemd reads the file exactly as it does for the service.
	var complaint bytes.Buffer
	read := exec.Command("systemd-run", "--quiet", "--pipe", "--collect", "--property", "EnvironmentFile="+serviceSettings, "env", "--null")
	read.Stderr = &complaint
	settings, err := read.Output()
	if err != nil {
		return fmt.Errorf("cannot read %s through systemd-run: %w: %s; give --server, or start D-Bus", serviceSettings, err, bytes.TrimSpace(complaint.Bytes()))
	}
	for setting := range strings.SplitSeq(string(settings), "\x00") {
		name, value, _ := strings.Cut(setting, "=")
		if (strings.HasPrefix(name, "OWLMUX_") || strings.HasPrefix(name, "PG")) && value != "" && os.Getenv(name) == "" {
			_ = os.Setenv(name, value)
		}
	}
	return os.Setenv("OWLMUX_DATA", serviceData)
}

func hasSystemService() bool { return exists(serviceSettings) && exists("/run/systemd/system") }

// meansSystemService is false for a command that names another node or data directory, or that has its own to find.
// The service's keys must go to no other.
func meansSystemService(parsed *kong.Context) bool {
	given := map[string]string{"server": os.Getenv("OWLMUX_SERVER"), "data": os.Getenv("OWLMUX_DATA")}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			given[step.Flag.Name] = fmt.Sprint(parsed.FlagValue(step.Flag))
		}
	}
	if parsed.Command() == "serve" || given["help"] != "" || given["server"] != "" {
		return false
	}
	if given["data"] != "" {
		return filepath.Clean(given["data"]) == serviceData
	}
	for _, flag := range parsed.Flags() {
		if flag.Name == "data" {
			return !exists(kong.ExpandPath(flag.Default))
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
