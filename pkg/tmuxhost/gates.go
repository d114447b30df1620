package tmuxhost

import (
	"runtime"
	"sync"
	"weak"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Gates holds one gate for each run of a tmux server, since two Machines can
// lead to the same one. The zero value is ready to use.
type Gates struct {
	mu    sync.Mutex
	gates map[string]weak.Pointer[tmuxctl.Gate]
}

// of returns the gate of an [Identity.Server]. It lasts as long as anyone uses it.
func (g *Gates) of(server string) *tmuxctl.Gate {
	g.mu.Lock()
	defer g.mu.Unlock()
	if gate := g.gates[server].Value(); gate != nil {
		return gate
	}
	if g.gates == nil {
		g.gates = map[string]weak.Pointer[tmuxctl.Gate]{}
	}
	gate := tmuxctl.NewGate()
	g.gates[server] = weak.Make(gate)
	runtime.AddCleanup(gate, g.forget, server)
	return gate
}

func (g *Gates) forget(server string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gates[server].Value() == nil {
		delete(g.gates, server)
	}
}
