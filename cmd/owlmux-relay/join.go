package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/service"
)

const tokenVariable = "OWLMUX_TOKEN"

// joinCommand is where install.sh ends.
type joinCommand struct {
	enrollFlags
	systemFlag
	Foreground bool `help:"Install no service, and run here."`
}

func (joinCommand) Help() string {
	return `The line from Add Machine ends in this, and passes its flags on. The token is in ` + tokenVariable + `; without one, a relay that is enrolled already is restarted.

Examples:

  owlmux-relay join --server https://owl.example.com`
}

func (c joinCommand) Run(ctx context.Context) error {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if err := os.Unsetenv(tokenVariable); err != nil {
		return err
	}
	if token != "" {
		name, err := c.enroll(ctx, newPrompter(), func() (string, error) { return token, nil })
		if err != nil {
			return err
		}
		fmt.Printf("Enrolled %q.\n", name)
	} else if _, err := relay.Load(c.State); errors.Is(err, relay.ErrNotEnrolled) {
		return fmt.Errorf("%s is empty, and no relay is enrolled in %s; copy the whole line from Add Machine, and put no sudo in it", tokenVariable, c.State)
	}
	if !c.Foreground {
		err := serviceInstall{c.stateFlag, c.systemFlag}.install(ctx)
		if !errors.Is(err, service.ErrNoManager) {
			return err
		}
		fmt.Printf("No service was installed, since %v.\n", err)
	}
	fmt.Printf("The relay runs here until you stop it. To start it again: %s\n", c.commandLine("run"))
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Only a new program is rid of the token: Linux shows a process's first environment for as long as it runs.
	return syscall.Exec(self, []string{self, "run", "--state", c.State}, os.Environ())
}
