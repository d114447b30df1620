// Command owlmux-relay connects a Machine's sshd to an OwlMux Deployment. It
// owns the command line and its prompts only.
package main

import (
	"os"

	"github.com/alecthomas/kong"

	"github.com/owlmux/owlmux/pkg/cli"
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
