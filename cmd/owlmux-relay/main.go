// Command owlmux-relay connects a Machine's sshd to an OwlMux Deployment. It
// owns the command line and its prompts only.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/owlmux/owlmux/pkg/logging"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/version"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Enroll enrollCommand `cmd:"" help:"Enroll this host, with a token from a prompt or standard input."`
	Run    runCommand    `cmd:"" help:"Keep this host connected."`
}

type stateFlag struct {
	State string `default:"${state}" type:"path" help:"Directory for the relay's key and settings."`
}

type runCommand struct {
	stateFlag
	logging.Flags
}

// Run needs no signal handling: the process's end closes every stream, and it has nothing to save.
func (c runCommand) Run(ctx context.Context) error {
	state, err := relay.Load(c.State)
	if err != nil {
		return err
	}
	// It only copies. With one thread for that, no key waits for another thread to wake.
	runtime.GOMAXPROCS(1)
	// Its heap is mostly a few large buffers, which cost little to collect.
	debug.SetGCPercent(25)
	return relay.Runner{State: state}.Run(ctx, c.Logger())
}

func main() {
	parsed := kong.Parse(&commands{},
		kong.Name("owlmux-relay"),
		kong.Description("Connects this host's sshd to an OwlMux server, by dialling out."),
		kong.DefaultEnvars("OWLMUX"),
		kong.ShortUsageOnError(),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Vars{"version": "owlmux-relay " + version.String(), "state": defaultStateDir()},
	)
	if err := parsed.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "owlmux-relay:", err)
		os.Exit(1)
	}
}

func defaultStateDir() string {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "owlmux-relay")
	}
	return "~/.local/state/owlmux-relay"
}
