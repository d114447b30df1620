package tmuxctl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	choose := ifFormat("-t "+id.quoted(), "#{m:*1*,#{W:#{P:#{"+exitCanCrash+"}}}}", attach+",no-output", attach)
	return []string{"-u", "-N", "-C", Unaliased("if-shell"), "-F", same, Unaliased(choose.text)}
}

// CreateArgs returns the arguments that make tmux a control client of a new
// session, and start a server if none runs. The client gets no [Output].
func CreateArgs(cols, rows int) []string {
	return []string{"-u", "-C", Unaliased("new-session"), "-f", "ignore-size,no-output", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows)}
}

// NameOwnSession completes [CreateArgs]. With an empty name, tmux's own stays.
func NameOwnSession(name string) Command[Created] {
	steps := []step{stepf("display-message -p %s", formatOf[Session]()), readServer}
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
	return Command[Created]{notifies: true, steps: []step{create, readServer}, decode: decodeCreated}
}
