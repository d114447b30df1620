// Package qualification tests the built binaries from outside, with real
// PostgreSQL, sshd and tmux. It holds no product code.
package qualification
