package tmuxhost

import "github.com/owlmux/owlmux/pkg/target"

// Account is the login through which tmux is reached.
func (h *Host) Account() *target.Target { return h.shell }
