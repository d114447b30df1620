// Command owlmux-relay connects a Machine's sshd to an OwlMux Deployment. It
// owns the command line and its prompts only.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/owlmux/owlmux/pkg/cli"
	"github.com/owlmux/owlmux/pkg/logging"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Enroll  enrollCommand   `cmd:"" help:"Enroll this host, with a token from a prompt or standard input."`
	Run     runCommand      `cmd:"" help:"Keep this host connected."`
	Status  statusCommand   `cmd:"" help:"Say whether the relay is connected, and if not, why."`
	Service serviceCommands `cmd:"" help:"Install or remove the service that runs the relay."`
	Join    joinCommand     `cmd:"" help:"Enroll this host and start its service, as the line from Add Machine does."`
	Doctor  doctorCommand   `cmd:"" help:"Check each link from the server to tmux, and name the fix for a fault."`

	Completion cli.Completion `cmd:"" help:"Print a shell's completion script."`
}

var defaultState = cli.DefaultDir("XDG_STATE_HOME", "~/.local/state", "owlmux-relay")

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
	if err == nil {
		err = relay.AdoptEnvironment(c.State)
	}
	if err != nil {
		return err
	}
	// Nobody may be there to add a flag, and the address was chosen at enrollment.
	log := c.Logger()
	if server, err := tunnel.ParseURL(state.Server); err == nil && tunnel.Exposed(server) {
		log.Warn().Str("server", state.Server).Msg("the link to the server is not encrypted, but for the SSH within it; enroll again with an https:// address")
	}
	// It only copies. With one thread for that, no key waits for another thread to wake.
	runtime.GOMAXPROCS(1)
	// Its heap is mostly a few large buffers, which cost little to collect.
	debug.SetGCPercent(25)
	return relay.Runner{State: state, Dir: c.State}.Run(ctx, log)
}

func (commands) Help() string {
	return `A command exits with 0 when done, 1 on a failure, and 80 when it is typed wrongly.

Examples:

  owlmux-relay enroll --server https://owl.example.com
  owlmux-relay service install
  owlmux-relay status`
}

func main() {
	cli.Run("owlmux-relay", &commands{}, os.Args[1:],
		kong.Description("Connects this host's sshd to an OwlMux server, by dialling out."),
		kong.Vars{"state": defaultState},
	)
}
