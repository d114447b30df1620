package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/shellword"
)

type machinesCommands struct {
	Add      machinesAdd      `cmd:"" help:"Add a Machine, and print what enrolls it."`
	List     machinesList     `cmd:"" help:"List the Machines."`
	Rename   machinesRename   `cmd:"" help:"Rename a Machine. Nothing is disturbed."`
	Disable  machinesDisable  `cmd:"" help:"End all access to a Machine until it is enabled. Its sessions keep running."`
	Enable   machinesEnable   `cmd:"" help:"Let a disabled Machine's relay back in."`
	Reenroll machinesReenroll `cmd:"" help:"Lock out a Machine's relay, forget its host key, and print a new token."`
	Token    machinesToken    `cmd:"" help:"Print a new token for a Machine that has not finished enrolling."`
	Rebind   machinesRebind   `cmd:"" help:"Give an online Machine another SSH credential, if that can log in."`
	Limit    machinesLimit    `cmd:"" help:"Set how many attachments a Machine may have open."`
	Remove   machinesRemove   `cmd:"" help:"Forget a Machine. Its sessions keep running."`
}

type machinesAdd struct {
	Name       string `arg:"" help:"What to call the Machine."`
	User       string `placeholder:"ACCOUNT" help:"The Unix account whose tmux to show. Needed unless --proxy-only."`
	TmuxSocket string `placeholder:"PATH" help:"tmux's socket on the Machine, if not the default."`
	Tmux       string `placeholder:"PATH" help:"The tmux binary on the Machine, if it is not found."`
	Credential string `placeholder:"NAME" help:"The SSH credential, if not the default."`
	ProxyOnly  bool   `help:"Authorize no key of the server's. The Machine is then reached only by \"proxy\"."`
	connection
	output
}

func (c machinesAdd) Validate() error {
	if c.User == "" && !c.ProxyOnly {
		return errors.New("missing flags: --user=ACCOUNT, or --proxy-only")
	}
	return nil
}

func (machinesAdd) Help() string {
	return `Examples:

  owlmux-server machines add buildbox --user alice
  owlmux-server machines add vault --proxy-only`
}

func (c machinesAdd) Run(ctx context.Context, client api.Client) error {
	invitation, err := client.AddMachine(ctx, catalog.Spec{
		Name: c.Name, User: c.User, TmuxSocket: c.TmuxSocket, Tmux: c.Tmux, Credential: c.Credential, ProxyOnly: c.ProxyOnly,
	})
	if err != nil {
		return err
	}
	return invite(ctx, client, c.output, invitation)
}

// namedMachine is a command on one Machine.
type namedMachine struct {
	Name string `arg:"" help:"The Machine."`
	connection
}

// reinvitation is a command that gives a Machine a new token.
type reinvitation struct {
	namedMachine
	User       string `apart:"" placeholder:"ACCOUNT" help:"Change its Unix account."`
	Credential string `apart:"" placeholder:"NAME" help:"Change its SSH credential."`
	ProxyOnly  *bool  `apart:"" negatable:"" help:"Change whether it is proxy-only."`
	output
}

func (c reinvitation) run(ctx context.Context, client api.Client, obtain func(context.Context, string, catalog.Login) (catalog.Invitation, error)) error {
	invitation, err := obtain(ctx, c.Name, catalog.Login{User: c.User, Credential: c.Credential, ProxyOnly: c.ProxyOnly})
	if err != nil {
		return err
	}
	return invite(ctx, client, c.output, invitation)
}

type machinesReenroll struct{ reinvitation }

func (machinesReenroll) Help() string {
	return "Examples:\n\n  owlmux-server machines reenroll buildbox"
}

func (c machinesReenroll) Run(ctx context.Context, client api.Client) error {
	return c.run(ctx, client, client.Reenroll)
}

type machinesToken struct{ reinvitation }

func (machinesToken) Help() string { return "Examples:\n\n  owlmux-server machines token buildbox" }

func (c machinesToken) Run(ctx context.Context, client api.Client) error {
	return c.run(ctx, client, client.ReissueToken)
}

func invite(ctx context.Context, client api.Client, o output, invitation catalog.Invitation) error {
	if err := printInvitation(o, invitation); err != nil {
		return err
	}
	if invitation.Disabled {
		fmt.Fprintf(os.Stderr, "The Machine is disabled, so the token works only after: owlmux-server machines enable %s\n", shellword.Quote(invitation.Name))
	}
	return awaitOwner(ctx, client, invitation.PendingOn)
}

// printInvitation prints steps for a person, and JSON for anything else.
func printInvitation(o output, invitation catalog.Invitation) error {
	until := invitation.ExpiresAt.Local().Format(time.Kitchen)
	if invitation.AuthorizedKey == "" {
		return o.printOnce(invitation, `%s is proxy-only, so run nothing there that comes from the server. On it:

  1. Install owlmux-relay from a package or a build that you trust, and run:

     %s

  2. Paste this token when asked. It works once, until %s:

     %s

  3. Authorize your own SSH key, and none of OwlMux's: delete any line
     that ends in "owlmux" from ~/.ssh/authorized_keys.

`, invitation.Name, invitation.ManualCommand, until, invitation.Token)
	}
	return o.printOnce(invitation, `Paste this on %s. It works once, until %s:

  %s

It installs the relay, shows the line for you to add to ~/.ssh/authorized_keys, and starts the service.
`, invitation.Name, until, invitation.Command)
}

// withdraw returns once no node has access under the old terms.
func (c namedMachine) withdraw(ctx context.Context, client api.Client, do func(context.Context, string) (api.Removal, error)) error {
	removal, err := do(ctx, c.Name)
	if err != nil {
		return err
	}
	return awaitOwner(ctx, client, removal.PendingOn)
}

type machinesRemove struct{ namedMachine }

func (machinesRemove) Help() string { return "Examples:\n\n  owlmux-server machines remove buildbox" }

func (c machinesRemove) Run(ctx context.Context, client api.Client) error {
	return c.withdraw(ctx, client, client.RemoveMachine)
}

type machinesDisable struct{ namedMachine }

func (machinesDisable) Help() string {
	return "Examples:\n\n  owlmux-server machines disable laptop --reason 'stolen'"
}

func (c machinesDisable) Run(ctx context.Context, client api.Client) error {
	return c.withdraw(ctx, client, client.DisableMachine)
}

type machinesEnable struct{ namedMachine }

func (machinesEnable) Help() string { return "Examples:\n\n  owlmux-server machines enable laptop" }

func (c machinesEnable) Run(ctx context.Context, client api.Client) error {
	return client.EnableMachine(ctx, c.Name)
}

type machinesRebind struct {
	namedMachine
	Credential string `arg:"" help:"The credential, whose line is in the Machine's authorized_keys already."`
}

func (machinesRebind) Help() string {
	return "Examples:\n\n  owlmux-server machines rebind buildbox production"
}

func (c machinesRebind) Run(ctx context.Context, client api.Client) error {
	return c.withdraw(ctx, client, func(ctx context.Context, machine string) (api.Removal, error) {
		return client.Rebind(ctx, machine, c.Credential)
	})
}

type machinesRename struct {
	namedMachine
	New string `arg:"" help:"Its new name."`
}

func (machinesRename) Help() string {
	return "Examples:\n\n  owlmux-server machines rename buildbox builder"
}

func (c machinesRename) Run(ctx context.Context, client api.Client) error {
	_, err := client.EditMachine(ctx, c.Name, catalog.Edit{Name: &c.New})
	return err
}

type machinesLimit struct {
	namedMachine
	Attachments int64 `arg:"" help:"How many. 0 is the Deployment's limit."`
}

func (machinesLimit) Help() string { return "Examples:\n\n  owlmux-server machines limit buildbox 20" }

func (c machinesLimit) Run(ctx context.Context, client api.Client) error {
	_, err := client.EditMachine(ctx, c.Name, catalog.Edit{MaxAttachments: &c.Attachments})
	return err
}

type machinesList struct {
	connection
	output
}

func (machinesList) Help() string { return "Examples:\n\n  owlmux-server machines list --json" }

func (c machinesList) Run(ctx context.Context, client api.Client) error {
	machines, err := client.Machines(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, machines, "NAME\tUSER\tSTATE\tONLINE\tOWNER\tEPOCH\tLIMIT\tCREDENTIAL", func(m catalog.Machine) []any {
		var limit any = "-"
		if m.MaxAttachments > 0 {
			limit = m.MaxAttachments
		}
		return []any{m.Name, cmp.Or(m.User, "-"), m.State, yesNo(m.Online), cmp.Or(m.Owner, "-"), m.Epoch, limit, cmp.Or(m.Credential, "(proxy-only)")}
	})
}
