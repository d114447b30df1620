package tmuxctl

import (
	"fmt"
	"slices"
	"strings"
)

// Shells are the interactive shells, as a pane's current command names them.
var Shells = []string{"sh", "ash", "bash", "dash", "zsh", "ksh", "mksh", "oksh", "yash", "csh", "tcsh", "fish", "nu", "elvish", "xonsh", "pwsh"}

// KeyChoice is two forms of one key. A shell gets the plain one.
type KeyChoice struct {
	Plain, Extended []byte
	// AlsoFor names those of [Shells] that get the extended form all the same.
	AlsoFor []string
	// Level, unless 0, is the least modifyOtherKeys level that tmux must report for the
	// extended form. It reports one from 3.5, and only if extended-keys is on.
	Level int
}

// SendKey is [SendKeys] for the form that suits the program in front as the key arrives.
func SendKey(t Target, key KeyChoice) Command[None] {
	plainFor := slices.DeleteFunc(slices.Clone(Shells), func(shell string) bool { return slices.Contains(key.AlsoFor, shell) })
	condition := fmt.Sprintf("#{==:0,#{m/r:^(%s)$,#{pane_current_command}}}", strings.Join(append(plainFor, "-"), "|"))
	if key.Level > 0 {
		condition = fmt.Sprintf("#{&&:%s,#{m:Ext [%d-9],#{pane_key_mode}}}", condition, key.Level)
	}
	send := func(keys []byte) string {
		if len(keys) == 0 {
			// Without a key, send-keys would send the one that it was bound to.
			return LeaveMode(t).steps[0].text
		}
		return keysStep(t, keys).text
	}
	return effect(append(LeaveMode(t).steps, ifFormat("-t "+t.quoted(), condition, send(key.Extended), send(key.Plain)))...)
}
