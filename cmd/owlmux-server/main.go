// Command owlmux-server is an OwlMux node, and the operator's commands. It owns
// the command line only; a command that needs a running node goes through its HTTP API.
package main

import (
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/owlmux/owlmux/pkg/cli"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve       serveCommand        `cmd:"" help:"Run a node."`
	Doctor      doctorCommand       `cmd:"" help:"Check each link from the database to tmux, and name the fix for a fault."`
	Machines    machinesCommands    `cmd:"" help:"Manage Machines."`
	Credentials credentialsCommands `cmd:"" help:"Manage the SSH keys that the server logs in with."`
	Secret      secretCommands      `cmd:"" help:"Rotate the Deployment secret."`
	Backup      backupCommand       `cmd:"" help:"Copy the Deployment into one encrypted file, also while it serves."`
	Restore     restoreCommand      `cmd:"" help:"Put a backup into a new data directory or an empty database."`

	Nodes struct {
		List nodesList `cmd:"" help:"List the nodes."`
	} `cmd:"" help:"Look at the nodes."`
	Drain    drainCommand    `cmd:"" help:"Move a node's Machines to the others, and keep it out until it is restarted."`
	Fence    fenceCommand    `cmd:"" help:"Refuse a node any further lease, even if it does not answer, and wait until it owns nothing."`
	Overview overviewCommand `cmd:"" help:"List every session on every Machine, and which need you."`
	Sessions struct {
		List sessionsList `cmd:"" help:"List a Machine's tmux sessions."`
		New  sessionsNew  `cmd:"" help:"Create a session, and print it as JSON."`
	} `cmd:"" help:"List and create tmux sessions."`
	Pane struct {
		Capture paneCapture `cmd:"" help:"Print a pane's text."`
		Send    paneSend    `cmd:"" help:"Type standard input into a pane."`
		Wait    paneWait    `cmd:"" help:"Wait for a pattern in a pane, or for quiet."`
	} `cmd:"" help:"Read panes, type into them and wait for them."`
	Proxy proxyCommand `cmd:"" help:"Join standard input and output to a Machine's sshd, as ssh's ProxyCommand."`

	Whoami      whoamiCommand       `cmd:"" help:"Show your key's name, role and scope."`
	Keys        keysCommands        `cmd:"" help:"Manage named keys."`
	Devices     devicesCommands     `cmd:"" help:"Manage the browsers that stay signed in."`
	Links       linksCommands       `cmd:"" help:"Share sessions to watch."`
	Attachments attachmentsCommands `cmd:"" help:"See who is attached."`
	Limits      limitsCommand       `cmd:"" help:"Show the Deployment's limits, after changing any that are given."`
	Audit       auditCommand        `cmd:"" help:"List who did what, newest first."`

	Completion cli.Completion `cmd:"" help:"Print a shell's completion script."`
}

func (commands) Help() string {
	return `A command exits with 0 when done, 1 on a failure, and 80 when it is typed wrongly. Its --help names any other code.

Examples:

  owlmux-server serve --local
  owlmux-server machines add buildbox --user alice
  owlmux-server overview`
}

func main() {
	hostname, _ := os.Hostname()
	var all commands
	args := all.Sessions.New.takeCommand(os.Args[1:])
	cli.Run("owlmux-server", &all, args,
		kong.Description("The tmux sessions of all your machines, in a browser."),
		kong.IgnoreFields(otherCommands(args)...),
		kong.Vars{"data": cli.DefaultDir("XDG_DATA_HOME", "~/.local/share", "owlmux"), "hostname": hostname},
	)
}

// otherCommands names the commands that args do not choose, if they choose one.
// Building their flags and help would take half of a short command's time.
func otherCommands(args []string) []string {
	var others []string
	var chosen bool
	for field := range reflect.TypeFor[commands]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && len(args) > 0 && strings.ToLower(field.Name) == args[0] {
			chosen = true
		} else if isCommand {
			others = append(others, field.Name)
		}
	}
	if !chosen {
		return nil
	}
	return []string{`^commands\.(` + strings.Join(others, "|") + `)$`}
}
