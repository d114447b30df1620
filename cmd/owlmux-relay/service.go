package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/cenkalti/backoff/v5"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/service"
	"github.com/owlmux/owlmux/pkg/shellword"
)

// connectTimeout is longer than one dial may take.
const connectTimeout = 15 * time.Second

type serviceCommands struct {
	Install   serviceInstall   `cmd:"" help:"Start the relay now and at every boot, through systemd or launchd."`
	Uninstall serviceUninstall `cmd:"" help:"Stop the relay's service and remove it. The enrollment and all sessions stay."`
}

func (serviceCommands) Help() string {
	return "Examples:\n\n  owlmux-relay service install\n  owlmux-relay service uninstall"
}

type systemFlag struct {
	System bool `help:"Make it a service of the system's, through sudo, and not of this account's. For root it always is."`
}

type serviceInstall struct {
	stateFlag
	systemFlag
}

func (serviceInstall) Help() string {
	return `The service keeps this shell's HTTPS_PROXY, HTTP_PROXY, NO_PROXY, SSL_CERT_FILE and SSL_CERT_DIR, or if it has none, the earlier ones. Run this again to change them, or to restart it.

Examples:

  owlmux-relay service install
  owlmux-relay service install --system`
}

func (c serviceInstall) Run(ctx context.Context) error {
	err := c.install(ctx)
	if errors.Is(err, service.ErrNoManager) {
		return fmt.Errorf("%w. Whatever else starts programs here can run: %s", err, c.commandLine("run"))
	}
	return err
}

func (c serviceInstall) install(ctx context.Context) error {
	if _, err := relay.Load(c.State); err != nil {
		return err
	}
	own, system, err := c.services()
	if err != nil {
		return err
	}
	environment, err := c.keepEnvironment(own.Owner)
	if err != nil {
		return err
	}
	chosen := own
	if os.Geteuid() == 0 {
		chosen = system
	} else if c.System || system.Installed() {
		// Two services on one state would compete, so this one goes once the other is in place.
		if err = c.asRoot(ctx, system, "install"); own.Installed() && system.Installed() {
			err = errors.Join(err, own.Uninstall(ctx))
		}
		return err
	}
	chosen.Reads = environment.Paths()
	caveat, err := chosen.Install(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("Started the service %s, from %s\n", chosen.Name(), chosen.File())
	if len(environment) > 0 {
		fmt.Printf("It has your %s.\n", strings.Join(slices.Sorted(maps.Keys(environment)), ", "))
	}
	if caveat != "" {
		fmt.Println(caveat)
	}
	return c.awaitConnection(ctx)
}

// keepEnvironment leaves the stored variables to a shell that has none, such as sudo's.
func (c serviceInstall) keepEnvironment(owner *user.User) (relay.Environment, error) {
	environment := relay.OwnEnvironment()
	if len(environment) == 0 {
		return relay.LoadEnvironment(c.State)
	}
	uid, _ := strconv.Atoi(owner.Uid)
	return environment, environment.Save(c.State, uid)
}

func (c serviceInstall) awaitConnection(ctx context.Context) error {
	status, err := backoff.Retry(ctx, func() (relay.Status, error) {
		status, err := relay.ReadStatus(c.State)
		if err == nil && status.State != relay.Connected {
			err = errors.New(describe(status))
		}
		return status, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(connectTimeout))
	if err != nil {
		return fmt.Errorf("the service is installed, but is %w\nTo look further: %s", err, c.commandLine("doctor"))
	}
	fmt.Printf("Connected to %s. To check later: %s\n", status.Server, c.commandLine("status"))
	return nil
}

type serviceUninstall struct{ stateFlag }

func (serviceUninstall) Help() string { return "Examples:\n\n  owlmux-relay service uninstall" }

func (c serviceUninstall) Run(ctx context.Context) error {
	own, system, err := c.services()
	if err != nil {
		return err
	}
	chosen := own
	switch {
	case system.Installed() && os.Geteuid() != 0:
		return c.asRoot(ctx, system, "uninstall")
	case system.Installed():
		chosen = system
	case !own.Installed():
		return fmt.Errorf("no service is installed for %s; give the --state that it was installed with, as the same account", c.State)
	}
	if err := chosen.Uninstall(ctx); err != nil {
		return err
	}
	fmt.Printf("Removed the service %s. Sessions keep running, and the enrollment stays in %s\n", chosen.Name(), c.State)
	return relay.ForgetEnvironment(c.State)
}

// services describes the two that this state can have. Either runs as the state's owner.
func (f stateFlag) services() (own, system service.Service, err error) {
	uid := os.Geteuid()
	if info, err := os.Stat(f.State); err == nil {
		uid = int(info.Sys().(*syscall.Stat_t).Uid)
	}
	owner, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		// A static binary cannot see the accounts of a directory service, and systemd takes a number.
		owner = &user.User{Uid: strconv.Itoa(uid), Username: strconv.Itoa(uid), HomeDir: os.Getenv("HOME")}
	}
	program, err := os.Executable()
	own = service.Service{Program: program, State: f.State, Owner: owner}
	system = own
	system.System = true
	return own, system, err
}

func (f stateFlag) asRoot(ctx context.Context, s service.Service, verb string) error {
	sudo := exec.CommandContext(ctx, "sudo", s.Program, "service", verb, "--state", f.State)
	sudo.Stdout, sudo.Stderr = os.Stdout, os.Stderr
	if err := sudo.Run(); err != nil {
		return fmt.Errorf("sudo: %w; as root, the command is: %s service %s --state %s", err, shellword.Quote(s.Program), verb, shellword.Quote(f.State))
	}
	return nil
}

// commandLine is a command for this state, and works even if the relay is not on PATH.
func (f stateFlag) commandLine(command string) string {
	line := shellword.Quote(os.Args[0]) + " " + command
	if f.State != kong.ExpandPath(defaultState) {
		line += " --state " + shellword.Quote(f.State)
	}
	return line
}
