// Package tmuxctl speaks tmux's control mode, for tmux 3.2a and later.
//
// It owns the wire format: typed commands, replies, notifications and layouts.
// It does not know how tmux is started or reached; give [NewClient] the
// standard input and output of "tmux -u -C", however you got them.
//
// A [Command] runs on a [Client], where any number may be in flight at once, or
// as a [Script] for a plain tmux process that attaches to nothing.
//
// # What it will not send
//
// Ordinary control-mode use can crash a tmux server, and every session with it.
// The command set is therefore closed. It cannot turn a pane "off", set
// no-output late or respawn a pane, and [Paste] checks for a dead pane inside
// tmux. Two more crashes need the caller's help: see [Gate] and
// [Pane.ExitCanCrash].
package tmuxctl
