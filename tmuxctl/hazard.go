package tmuxctl

import "slices"

// NewWindowCanCrash reports whether creating a window or a session would crash
// tmux. From 3.3 to 3.6 it does while the global window-size is manual.
func NewWindowCanCrash() Command[bool] {
	return Command[bool]{
		steps: []step{readServer, stepf("show-options -gwv window-size")},
		decode: func(r reply) (bool, error) {
			server, err := parseOne[Server](r.steps[0])
			affected := atLeast(server.Version, 3, 3, "") && !atLeast(server.Version, 3, 7, "")
			return affected && slices.Contains(r.steps[1], "manual"), err
		},
	}
}
