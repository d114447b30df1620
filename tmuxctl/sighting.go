package tmuxctl

import (
	"errors"
	"strings"
	"unicode"
)

// Where leads tmux to a pane: a [Target], a [PaneID], [ActiveIn] or a [Guess].
type Where interface {
	quoted() string
	// only is a filter that picks the pane from its window's.
	only() string
}

func (id PaneID) quoted() string { return Quote(id.String()) }
func (id PaneID) only() string   { return Quote("#{==:#{pane_id}," + id.String() + "}") }
func (t Target) only() string    { return t.Pane.only() }

type activePane string

// ActiveIn is whichever pane is active in the session's current window. It is only for reading.
func ActiveIn(id SessionID) Where { return activePane(id.String()) }

func (session activePane) quoted() string { return Quote("=" + string(session) + ":") }
func (activePane) only() string           { return Quote("#{pane_active}") }

// Guess leaves it to tmux to find a pane by its id, or a session's active pane by the session's
// name. tmux has rules of its own for names, so it is only for reading, in a [Sighting].
func Guess(name string) (_ Where, possible bool) {
	if id := PaneID(0); id.UnmarshalText([]byte(name)) == nil {
		return id, true
	}
	return activePane(name), name != "" && !strings.ContainsAny(name, ":.$") && !strings.ContainsFunc(name, unicode.IsControl)
}

// Sighting is a reading of a pane, with all that is needed to check which pane that was.
type Sighting[T any] struct {
	Server
	// Found is as from [Locate].
	Found   Session
	Reading T
}

// Sight reads a pane and describes it, in one round trip, however many sessions there are.
func Sight[T any](where Where, read func(Where) Command[T]) Command[Sighting[T]] {
	reading := read(where)
	n := len(reading.steps)
	return Command[Sighting[T]]{
		invalid: reading.invalid,
		steps:   append(reading.steps, listPane(where, formatOf[Session]()), readServer),
		decode: func(r reply) (s Sighting[T], _ error) {
			var errs [3]error
			s.Reading, errs[0] = reading.decode(reply{r.steps[:n], r.interrupted})
			s.Found, errs[1] = parseOne[Session](r.steps[n])
			s.Server, errs[2] = parseOne[Server](r.steps[n+1])
			return s, errors.Join(errs[:]...)
		},
	}
}

// listPane fails without its pane. display-message would run on, and 3.2a crashes on the time of a missing window.
func listPane(where Where, format string) step {
	return stepf("list-panes -t %s -f %s -F %s", where.quoted(), where.only(), format)
}
