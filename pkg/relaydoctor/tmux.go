package relaydoctor

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
)

// outputGrace is for a tmux server that is stuck, and holds the pipes that its client gave it.
const outputGrace = 500 * time.Millisecond

// examineTmux looks as the server would, but in this environment and not in sshd's.
func examineTmux(ctx context.Context, config tmuxhost.Config) doctor.Check {
	found, err := tmuxhost.Describe(ctx, runHere, config)
	if err != nil {
		return doctor.Tmux.Failed(err)
	}
	return doctor.Tmux.OK("%s", found)
}

func runHere(ctx context.Context, script string) (target.Result, error) {
	var stderr strings.Builder
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", script)
	// Giving up must end the tmux client too, which is no server and so has no sessions.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	shell.Stderr, shell.WaitDelay = &stderr, outputGrace
	stdout, err := shell.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return target.Result{Status: shell.ProcessState.ExitCode(), Stdout: stdout, Stderr: strings.TrimSpace(stderr.String())}, err
}
