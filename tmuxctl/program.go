package tmuxctl

import (
	"slices"
	"strings"
)

// Program is what a new pane runs. The zero value is the user's shell, in tmux's usual directory.
type Program struct {
	// Dir must exist, or tmux uses another in silence.
	Dir string
	// Command is run by the user's shell if it is one word, and otherwise directly.
	Command []string
}

// arguments end a command that starts the program. tmux expands formats in the directory, but not in the command.
func (p Program) arguments() (text string, err error) {
	if slices.ContainsFunc(append([]string{p.Dir}, p.Command...), func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return "", invalidError("a command or a directory cannot hold a NUL byte")
	}
	if p.Dir != "" {
		text = " -c " + Quote(escapeFormat(p.Dir))
	}
	text += " --"
	for _, word := range p.Command {
		text += " " + Quote(word)
	}
	return text, nil
}
