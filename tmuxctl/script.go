package tmuxctl

import (
	"errors"
	"strings"
)

// Script is a command prepared for a plain tmux process, which attaches to
// nothing and so disturbs nothing:
//
//	tmux -u -N source-file -
type Script[T any] struct {
	// Input goes to that process's standard input.
	Input string
	// Argument is set where Input is data. "if-shell -F 1 ARGUMENT" then takes the place of "source-file -".
	Argument string

	decode  func(reply) (T, error)
	marker  string
	markers int
}

// Script prepares the command for a plain tmux process.
func (c Command[T]) Script() (Script[T], error) {
	if c.invalid != nil {
		return Script[T]{}, c.invalid
	}
	marker := newMarker()
	// An effect has no output to tell apart, and long input has many steps.
	_, onlyEffect := any(c).(Command[None])
	script := Script[T]{decode: c.decode, marker: marker}
	var steps []step
	for i, s := range c.steps {
		if steps = append(steps, s); !onlyEffect || i == len(c.steps)-1 {
			steps = append(steps, printMarker(marker))
			script.markers++
		}
	}
	if script.Input = joinSteps(steps); c.stdin != "" {
		script.Argument, script.Input = strings.TrimSpace(script.Input), c.stdin
	}
	return script, nil
}

// Result decodes the process's standard output. It decides, and not the exit
// status, which a failing hook also sets. On an error, see standard error.
func (s Script[T]) Result(stdout []byte) (T, error) {
	var r reply
	lines, start := strings.Split(string(stdout), "\n"), 0
	for i, line := range lines {
		if line == s.marker {
			r.steps, start = append(r.steps, lines[start:i:i]), i+1
		}
	}
	if len(r.steps) != s.markers {
		var zero T
		return zero, errors.New("tmux stopped before the end of the command")
	}
	return s.decode(r)
}
