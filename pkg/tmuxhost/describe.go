package tmuxhost

import (
	"context"
	"fmt"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
)

const describeTimeout = 5 * time.Second

// Shell runs a script in /bin/sh to its end, as [target.Target.Run] does.
type Shell func(ctx context.Context, script string) (target.Result, error)

// Describe finds tmux afresh, and says in a sentence what it is. It starts no server and attaches to nothing.
func Describe(ctx context.Context, shell Shell, config Config) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	h := New(nil, config, nil)
	h.script = shell
	install, state, err := h.survey(ctx)
	switch {
	case noServer(err):
		return fmt.Sprintf("%s is %s. No server runs on %s yet; the first session starts one.", install.binary, install.version, install.socket), nil
	case err != nil && ctx.Err() != nil:
		return "", problem.New(problem.Unreachable, "tmux did not answer within %s. Check the Machine's load, and whether the tmux server is suspended.", describeTimeout)
	case err != nil:
		return "", err
	}
	return fmt.Sprintf("%s is %s, and a server of %s answers on %s.", install.binary, install.version, state.Version, install.socket), nil
}
