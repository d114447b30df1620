package tmuxctl

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
)

// Command is one or more tmux commands that run together and yield a T.
// Use the constructors; the zero value is not a command.
type Command[T any] struct {
	steps    []step
	decode   func(reply) (T, error)
	notifies bool   // tmux tells every control client about it; see Gate
	stdin    string // for a step to read, which only a Script can
	invalid  error  // bad arguments, reported in place of running
}

// None is the result of a command that only has an effect.
type None = struct{}

// step is one tmux command.
type step struct {
	text string
	// branch marks an if-shell, which answers once itself and once for the
	// command it picks. A failure there does not stop later steps.
	branch bool
	// verbatim marks output that holds a pane's text, which can imitate the
	// line that ends a reply.
	verbatim bool
}

// reply holds each step's output lines.
type reply struct {
	steps [][]string
	// interrupted says that panes ran between the steps. Only a hook that waits
	// lets them.
	interrupted bool
}

// Error is tmux's refusal of a command.
type Error struct{ Message string }

func (e *Error) Error() string { return "tmux: " + e.Message }

// ErrInvalid matches the error of a command whose arguments cannot be sent.
var ErrInvalid = errors.New("invalid argument")

type invalidError string

func (e invalidError) Error() string      { return string(e) }
func (invalidError) Is(target error) bool { return target == ErrInvalid }

func stepf(format string, args ...any) step { return step{text: fmt.Sprintf(format, args...)} }

// ifFormat runs one of two single commands, decided inside tmux with nothing in between.
func ifFormat(flags, condition, then, otherwise string) step {
	s := stepf("if-shell -F %s %s %s %s", flags, Quote(condition), Quote(Unaliased(then)), Quote(Unaliased(otherwise)))
	s.branch = true
	return s
}

func effect(steps ...step) Command[None] {
	return Command[None]{steps: steps, decode: func(reply) (None, error) { return None{}, nil }}
}

func (c Command[T]) notifying() Command[T] {
	c.notifies = true
	return c
}

// newMarker returns a line that no pane can guess.
func newMarker() string { return rand.Text() }

// printMarker uses a command that can have no after- hook, whose output would begin the next step's.
func printMarker(marker string) step { return stepf("list-commands -F %s list-commands", marker) }

// Unaliased drops the last letter of a command's name. tmux takes any unambiguous
// start of a name, while a user's command-alias replaces only the very word.
func Unaliased(command string) string {
	name, _, _ := strings.Cut(command, " ")
	return name[:len(name)-1] + command[len(name):]
}

func joinSteps(steps []step) string {
	var line strings.Builder
	for i, s := range steps {
		if i > 0 {
			line.WriteString(" ; ")
		}
		line.WriteString(Unaliased(s.text))
	}
	line.WriteByte('\n')
	return line.String()
}
