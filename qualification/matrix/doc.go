// Package matrix holds OwlMux against other people's machines: each version of
// tmux, each login shell, their configuration files, and long random use.
package matrix
