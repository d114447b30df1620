package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"github.com/owlmux/owlmux/pkg/node"
	"github.com/owlmux/owlmux/pkg/serverdoctor"
)

type doctorCommand struct {
	Machines    []string `arg:"" optional:"" name:"machine" help:"The Machines. Without any, all of them."`
	Logins      uint16   `default:"16" help:"The most Machines to log in to when none is named. 0 is all."`
	Listen      string   `placeholder:"ADDR" help:"For a server that is not running: as for serve."`
	DatabaseURL string   `placeholder:"URL" help:"For a server that is not running: as for serve."`
	connection
	output
}

func (doctorCommand) Help() string {
	return `It changes nothing, and exits with 1 if it finds a fault. For a server that will not start, give it the same OWLMUX_ variables.

Examples:

  owlmux-server doctor
  owlmux-server doctor buildbox
  owlmux-server doctor --server https://owl.example.com --json`
}

func (c doctorCommand) Run(ctx context.Context, parsed *kong.Context) error {
	d := serverdoctor.Doctor{Connect: c.ProvideClient, Machines: c.Machines, Logins: int(c.Logins)}
	if c.Server == "" || c.DatabaseURL != "" {
		d.Local = &serverdoctor.Local{
			DataDir: c.Data,
			Config:  func() (node.Config, error) { return c.asServed(parsed.Model.Vars()) },
		}
	}
	// An interruption must not leave a copy of the database behind.
	ctx = untilSignal(ctx)
	report := d.Examine(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return report.Print(os.Stdout, c.JSON)
}

// asServed is what `serve` would make of this environment, and of the flags that it shares with doctor.
func (c doctorCommand) asServed(vars kong.Vars) (node.Config, error) {
	var serve serveCommand
	if _, err := kong.Must(&serve, kong.DefaultEnvars("OWLMUX"), vars).Parse(nil); err != nil {
		return node.Config{}, err
	}
	serve.Data, serve.Listen, serve.DatabaseURL, serve.PlainHTTP = c.Data, c.Listen, c.DatabaseURL, c.PlainHTTP
	return serve.config()
}
