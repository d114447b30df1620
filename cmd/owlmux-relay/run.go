package main

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/owlmux/owlmux/pkg/logging"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

type runCommand struct {
	stateFlag
	logging.Flags
}

func (runCommand) Help() string { return "Examples:\n\n  owlmux-relay run --log-level debug" }

// Run needs no signal handling: the process's end closes every stream, and it has nothing to save.
func (c runCommand) Run(ctx context.Context) error {
	state, err := relay.Load(c.State)
	if err == nil {
		err = relay.AdoptEnvironment(c.State)
	}
	if err != nil {
		return err
	}
	// Nobody may be there to add a flag, and the address was chosen at enrollment.
	log := c.Logger()
	if server, err := tunnel.ParseURL(state.Server); err == nil && tunnel.Exposed(server) {
		log.Warn().Str("server", state.Server).Msg("the link to the server is not encrypted, but for the SSH within it; enroll again with an https:// address")
	}
	// It only copies. With one thread for that, no key waits for another thread to wake.
	runtime.GOMAXPROCS(1)
	// Its heap is mostly a few large buffers, which cost little to collect.
	debug.SetGCPercent(25)
	return relay.Runner{State: state, Dir: c.State}.Run(ctx, log)
}
