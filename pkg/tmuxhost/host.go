// Package tmuxhost owns one Machine's tmux server as seen through a shell:
// finding it, plain commands, attaching and detaching without crashing it, and
// the fate of a session. It never installs, configures or repairs tmux, and it
// must not know about viewers or who may write.
package tmuxhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	commandTimeout = 30 * time.Second
	// maxCommands bounds the plain commands that run on a Machine at once.
	maxCommands = 8
)

var errSilent = problem.New(problem.Unreachable, "tmux did not answer within %s. Check the Machine's load, then try again.", commandTimeout)

// Config says which tmux is meant. Empty paths mean tmux's own defaults.
type Config struct {
	// MachineID tells this Machine's control clients from any others.
	MachineID      string
	Binary, Socket string
}

// Host is a tmux server, running or not, for as long as one tunnel lasts.
type Host struct {
	shell    *target.Target
	script   Shell
	config   Config
	gates    *Gates
	commands chan struct{}

	mu      sync.Mutex
	install *installation
	valve   valve
	// controls are our clients that are attached, or about to be, by label.
	controls map[string]*Control
	// settled says that no other client of this Machine can still be leaving.
	settled bool
}

// New does not touch the Machine.
func New(shell *target.Target, config Config, gates *Gates) *Host {
	return &Host{
		shell: shell, script: shell.Run, config: config, gates: gates,
		commands: make(chan struct{}, maxCommands), controls: map[string]*Control{},
	}
}

// The Machine's two ways of saying that no server listens.
var (
	errNoSocket    = problem.New(problem.NotFound, "tmux is not running on this Machine. Create a session first.")
	errStaleSocket = problem.New(problem.NotFound, "tmux has exited on this Machine. Create a session first.")
)

func noServer(err error) bool { return errors.Is(err, errNoSocket) || errors.Is(err, errStaleSocket) }

// Exit statuses of our scripts.
const (
	statusDenied   = 77
	statusNoSocket = 78
	statusMissing  = 127
)

// diagnose follows a failed tmux, whose own status is 1 whatever the cause.
var diagnose = fmt.Sprintf(`
[ -x "$tmux" ] || exit %d
near=$socket; until [ -e "$near" ]; do near=$(dirname "$near") || exit 1; done
if [ "$near" = "$socket" ]; then [ -w "$socket" ] || exit %[2]d; exit 1; fi
[ -x "$near" ] || exit %[2]d
exit %[3]d`, statusMissing, statusDenied, statusNoSocket)

var (
	// existingServer never starts one.
	existingServer = "-N"
	anyServer      = tmuxctl.Unaliased(`start-server \;`)
)

// run sends a command through a plain tmux process.
func run[T any](ctx context.Context, h *Host, mode string, command tmuxctl.Command[T]) (result T, err error) {
	script, err := command.Script()
	if err != nil {
		return result, problem.New(problem.Invalid, "That cannot be done: %v.", err)
	}
	install, err := h.installed(ctx)
	if err != nil {
		return result, err
	}
	commands := "source-file -"
	if script.Argument != "" {
		commands = "if-shell -F 1 " + target.Quote(script.Argument)
	}
	out, err := h.runShell(ctx, fmt.Sprintf("%s\nprintf %%s %s | %s -u %s %s && exit\n%s",
		install.preamble(), target.Quote(script.Input), h.tmux(), mode, tmuxctl.Unaliased(commands), diagnose))
	if err != nil {
		return result, err
	}
	if result, err = script.Result(out.Stdout); err == nil {
		return result, nil
	}
	out.Stderr = cmp.Or(out.Stderr, err.Error())
	return result, h.explain(install, out, mode)
}

// change is run for a command with an effect. Once begun it outlives ctx, so
// that the gate is held to its end.
func change[T any](ctx context.Context, h *Host, server, mode string, command tmuxctl.Command[T]) (result T, err error) {
	release, err := h.gates.of(server).Change(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	result, err = run(context.WithoutCancel(ctx), h, mode, command)
	if errors.Is(err, target.ErrInterrupted) {
		err = problem.New(problem.OperationAmbiguous,
			"The Machine fell silent after the command was sent, so it may or may not have run. Look before you repeat it.")
	}
	return result, err
}

func (h *Host) runShell(ctx context.Context, script string) (target.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, errSilent)
	defer cancel()
	select {
	case h.commands <- struct{}{}:
		defer func() { <-h.commands }()
		result, err := h.script(ctx, script)
		if err != nil && errors.Is(context.Cause(ctx), errSilent) {
			err = errors.Join(errSilent, err)
		}
		return result, err
	case <-ctx.Done():
		return target.Result{}, problem.ErrBusy
	}
}

// tmux is the start of a command line, after the installation's preamble.
func (h *Host) tmux() string {
	if h.config.Socket == "" {
		return `"$tmux"`
	}
	return `"$tmux" -S "$socket"`
}

func (h *Host) explain(install *installation, out target.Result, mode string) error {
	switch {
	case out.Status == statusMissing:
		h.forgetInstallation()
		return h.missing()
	case out.Status == statusDenied, strings.Contains(out.Stderr, "access not allowed"):
		return problem.New(problem.TmuxDenied,
			"This account may not use the tmux socket %s. Add the Machine with the account that owns it.", install.socket)
	case mode == existingServer && out.Status == statusNoSocket:
		return errNoSocket
	case mode == existingServer && strings.HasPrefix(out.Stderr, "no server running"):
		return errStaleSocket
	case strings.HasPrefix(out.Stderr, "can't find"):
		return problem.New(problem.NotFound, "tmux %s. List the sessions to see what exists.", out.Stderr)
	case strings.HasPrefix(out.Stderr, "duplicate session"):
		return problem.New(problem.Conflict, "A session of that name exists already. Choose another name.")
	}
	return problem.New(problem.TmuxFailed, "tmux failed: %s. Try the same in tmux on the Machine.", out.Stderr)
}

// Account is the login through which tmux is reached.
func (h *Host) Account() *target.Target { return h.shell }
