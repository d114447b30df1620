package tmuxctl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// AttachArgs returns the arguments that make tmux a control client of a
// session. The client exits without attaching if the server is not the given
// one. It starts no server, leaves the session's environment alone, and has no
// say in window sizes until [SetSize].
//
// Where a pane's exit could crash tmux ([Pane.ExitCanCrash]), the client gets no [Output].
func AttachArgs(server Server, id SessionID) []string {
	same := fmt.Sprintf("#{==:#{pid}/#{start_time},%d/%d}", server.PID, server.Started.Unix())
	attach := "attach-session -E -t " + Quote(id.String()) + " -f ignore-size"
	choose := ifFormat("-t "+Quote(id.String()+":"), "#{m:*1*,#{W:#{P:#{"+exitCanCrash+"}}}}", attach+",no-output", attach)
	return []string{"-u", "-N", "-C", Unaliased("if-shell"), "-F", same, Unaliased(choose.text)}
}

// CreateArgs returns the arguments that make tmux a control client of a new
// session, and start a server if none runs. The client gets no [Output].
func CreateArgs(cols, rows int) []string {
	return []string{"-u", "-C", Unaliased("new-session"), "-f", "ignore-size,no-output", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows)}
}

// NameOwnSession completes [CreateArgs]. With an empty name, tmux's own stays.
func NameOwnSession(name string) Command[Created] {
	steps := []step{stepf("display-message -p %s", formatOf[Session]()), describeCreated}
	if name != "" {
		steps = slices.Insert(steps, 0, stepf("rename-session -- %s", Quote(escapeFormat(name))))
	}
	return Command[Created]{notifies: true, steps: steps, decode: decodeCreated, invalid: checkName(name)}
}

// Created is the result of [NewSession].
type Created struct {
	Server  Server
	Session Session
}

var describeCreated = stepf("display-message -p %s", formatOf[Server]())

func decodeCreated(r reply) (Created, error) {
	session, err1 := parseOne[Session](r.steps[len(r.steps)-2])
	server, err2 := parseOne[Server](r.steps[len(r.steps)-1])
	return Created{server, session}, errors.Join(err1, err2)
}

// NewSession creates a detached session. With an empty name tmux picks one, and
// it may rewrite a given one, so read the name from the result.
func NewSession(name string, cols, rows int, program Program) Command[Created] {
	arguments, err := program.arguments()
	if err := cmp.Or(checkName(name), err); err != nil {
		return Command[Created]{invalid: err}
	}
	create := stepf("new-session -d -x %d -y %d -P -F %s", cols, rows, formatOf[Session]())
	if name != "" {
		create.text += " -s " + Quote(escapeFormat(name))
	}
	create.text += arguments
	return Command[Created]{notifies: true, steps: []step{create, describeCreated}, decode: decodeCreated}
}

// ResizeNew resizes a window that has no window-size of its own, and takes back the one that tmux sets for that.
func ResizeNew(t Target, cols, rows int) Command[None] {
	return effect(
		stepf("resize-window -t %s -x %d -y %d", t.quoted(), cols, rows),
		stepf("set-option -wu -t %s window-size", t.quoted()),
	).notifying()
}

// SetSize gives this client a size, which tmux applies to the session's windows.
func SetSize(cols, rows int) Command[None] {
	return effect(stepf("refresh-client -f %s", Quote("!ignore-size")), sizeStep(cols, rows))
}

// YieldSize lets other clients decide the size again. It repeats the size last
// set, since only a size makes tmux recalculate.
func YieldSize(cols, rows int) Command[None] {
	return effect(step{text: "refresh-client -f ignore-size"}, sizeStep(cols, rows))
}

func sizeStep(cols, rows int) step { return stepf("refresh-client -C %dx%d", cols, rows) }

// BecomeLatest makes this client the session's most recently active one, whose
// size wins by default. Keys and sizes do not count as activity.
func BecomeLatest(id SessionID) Command[None] {
	return effect(stepf("select-window -t %s", Quote(id.String()+":")))
}

// Glance returns text that changes with what tmux changes in silence: a pane's
// process, command, death and remain-on-exit, a window's bell and the prefix.
//
// A subscription would say the same unasked, but up to 3.6 its timer crashes
// tmux if it fires between the end of the session and the client's exit.
func Glance(id SessionID) Command[string] {
	const format = "#{pane_pid} #{pane_dead} #{window_bell_flag} #{remain-on-exit} #{prefix} #{prefix2} #{s/[\001-\037]/?/:pane_current_command}"
	return Command[string]{
		steps:  []step{stepf("list-panes -s -t %s -F %s", Quote(id.String()+":"), Quote(format))},
		decode: func(r reply) (string, error) { return strings.Join(r.steps[0], "\n"), nil },
	}
}
