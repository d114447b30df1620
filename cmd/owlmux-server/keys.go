package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
)

type keysCommands struct {
	Add     keysAdd     `cmd:"" help:"Make a key for one person or script, and print it once."`
	List    keysList    `cmd:"" help:"List the named keys."`
	Change  keysChange  `cmd:"" help:"Change a key. What it may no longer do ends at once."`
	Disable keysDisable `cmd:"" help:"Stop a key, its devices and its links until it is enabled."`
	Enable  keysEnable  `cmd:"" help:"Let a disabled key work again."`
	Replace keysReplace `cmd:"" help:"Print a new secret for a key, and end its attachments, devices and links."`
	Revoke  keysRevoke  `cmd:"" help:"Delete a key, and end its attachments, devices and links."`
}

// keyFlags are those that a new key and a change share.
type keyFlags struct {
	Proxy          *bool     `apart:"" negatable:"" help:"Whether it may reach sshd through \"proxy\", whatever its role."`
	ExpiresIn      *lifetime `apart:"" placeholder:"30d" help:"When it stops working, or \"never\"."`
	MaxAttachments *int64    `apart:"" placeholder:"N" help:"How many it may have open. 0 is the Deployment's limit."`
	IdleTimeout    *seconds  `apart:"" placeholder:"30m" help:"End an attachment after so long without input. 0 is the Deployment's."`
	MaxDuration    *seconds  `apart:"" placeholder:"12h" help:"End an attachment after so long. 0 is the Deployment's."`
}

func (f keyFlags) spec(name *string, role *access.Role, machines []string) access.KeySpec {
	return access.KeySpec{
		Name: name, Role: role, Machines: machines, Proxy: f.Proxy, ExpiresIn: (*int64)(f.ExpiresIn),
		MaxAttachments: f.MaxAttachments, IdleTimeout: (*int64)(f.IdleTimeout), MaxDuration: (*int64)(f.MaxDuration),
	}
}

type keysAdd struct {
	Name    string      `arg:"" help:"Whose key it is."`
	Role    access.Role `required:"" placeholder:"viewer|operator|admin" help:"A viewer reads, an operator also types and moves files, and an admin also manages."`
	Machine []string    `sep:"none" placeholder:"NAME" help:"Only this Machine. Repeat it for several."`
	keyFlags
	connection
	output
}

func (keysAdd) Help() string {
	return `Examples:

  owlmux-server keys add alice --role operator --expires-in 90d
  owlmux-server keys add prometheus --role viewer --json`
}

func (c keysAdd) Run(ctx context.Context, client api.Client) error {
	key, err := client.AddKey(ctx, c.spec(&c.Name, &c.Role, c.Machine))
	if err != nil {
		return err
	}
	return printSecret(c.output, key)
}

func printSecret(o output, key access.Key) error {
	notePending(key.PendingOn)
	return o.printOnce(key, "The key of %s (%s of %s). It is not shown again:\n\n  %s\n\n", problem.Printable(key.Name), key.Role, problem.Printable(scope(key.Machines)), key.Secret)
}

func scope(machines []string) string {
	if machines == nil {
		return "all Machines"
	}
	return cmp.Or(strings.Join(machines, ", "), "no Machine")
}

// notePending says that a revocation has yet to take effect on a node, if there is one.
func notePending(node string) {
	if node != "" {
		fmt.Fprintf(os.Stderr, "Pending: the change is stored and refuses every new request, but the node %q has yet to end what was open. "+
			"That takes a few seconds, and at most its lease. `owlmux-server attachments list` shows what is left.\n", node)
	}
}

func confirmed(removal api.Removal, err error) error {
	notePending(removal.PendingOn)
	return err
}

type keysList struct {
	connection
	output
}

func (keysList) Help() string { return "Examples:\n\n  owlmux-server keys list" }

func (c keysList) Run(ctx context.Context, client api.Client) error {
	keys, err := client.Keys(ctx)
	if err != nil {
		return err
	}
	return printList(c.output, keys, "NAME\tROLE\tPROXY\tSTATE\tEXPIRES\tLAST USED\tMACHINES", func(k access.Key) []any {
		return []any{k.Name, k.Role, yesNo(k.Proxy), k.State, local(k.ExpiresAt), local(k.LastUsedAt), scope(k.Machines)}
	})
}

// namedKey is a command on one key.
type namedKey struct {
	Key string `arg:"" name:"name" help:"The key."`
	connection
}

func (c namedKey) change(ctx context.Context, client api.Client, spec access.KeySpec) error {
	key, err := client.ChangeKey(ctx, c.Key, spec)
	notePending(key.PendingOn)
	return err
}

type keysChange struct {
	namedKey
	Rename      *string      `apart:"" placeholder:"NAME" help:"Its new name."`
	Role        *access.Role `apart:"" placeholder:"viewer|operator|admin" help:"Its new role."`
	Machine     []string     `apart:"" sep:"none" placeholder:"NAME" help:"Only this Machine from now on. Repeat it for several."`
	AllMachines *bool        `apart:"" help:"All Machines, those added later too."`
	keyFlags
}

func (keysChange) Help() string {
	return "Examples:\n\n  owlmux-server keys change alice --role viewer --machine buildbox"
}

func (c keysChange) Run(ctx context.Context, client api.Client) error {
	spec := c.spec(c.Rename, c.Role, c.Machine)
	spec.AllMachines = c.AllMachines
	if reflect.ValueOf(spec).IsZero() {
		return errors.New("nothing to change was given; `owlmux-server keys change --help` lists the flags")
	}
	return c.change(ctx, client, spec)
}

type keysDisable struct{ namedKey }

func (keysDisable) Help() string {
	return "Examples:\n\n  owlmux-server keys disable alice --reason 'on leave'"
}

func (c keysDisable) Run(ctx context.Context, client api.Client) error {
	return c.change(ctx, client, access.KeySpec{Disabled: new(true)})
}

type keysEnable struct{ namedKey }

func (keysEnable) Help() string { return "Examples:\n\n  owlmux-server keys enable alice" }

func (c keysEnable) Run(ctx context.Context, client api.Client) error {
	return c.change(ctx, client, access.KeySpec{Disabled: new(false)})
}

type keysReplace struct {
	namedKey
	output
}

func (keysReplace) Help() string { return "Examples:\n\n  owlmux-server keys replace alice" }

func (c keysReplace) Run(ctx context.Context, client api.Client) error {
	key, err := client.ReplaceKey(ctx, c.Key)
	if err != nil {
		return err
	}
	return printSecret(c.output, key)
}

type keysRevoke struct{ namedKey }

func (keysRevoke) Help() string {
	return "Examples:\n\n  owlmux-server keys revoke alice --reason 'left the team'"
}

func (c keysRevoke) Run(ctx context.Context, client api.Client) error {
	return confirmed(client.RevokeKey(ctx, c.Key))
}

type whoamiCommand struct {
	connection
	output
}

func (whoamiCommand) Help() string {
	return "Examples:\n\n  owlmux-server whoami --server https://owl.example.com"
}

func (c whoamiCommand) Run(ctx context.Context, client api.Client) error {
	me, err := client.Me(ctx)
	if err != nil {
		return err
	}
	var machines []string
	if me.Machines != nil {
		machines = []string{}
	}
	for _, machine := range me.Machines {
		machines = append(machines, machine.Name)
	}
	return printOne(c.output, me, "NAME\tROLE\tPROXY\tEXPIRES\tMACHINES", me.Name, me.Role, yesNo(me.Proxy), local(me.ExpiresAt), scope(machines))
}
