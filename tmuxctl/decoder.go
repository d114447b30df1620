package tmuxctl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxReply bounds one line, and one block of lines.
const maxReply = 64 << 20

// request is one line sent to tmux, waiting for its blocks.
type request struct {
	steps  []step
	marker string // printed after each verbatim step
	finish func(reply, error)

	reply      reply
	branchOpen bool  // an if-shell has answered and its command has not
	failure    error // of such a command
}

// block is the lines between "%begin TIME NUMBER FLAGS" and the "%end" or
// "%error" that repeats those fields.
type block struct {
	guard   string
	request *request // nil for a block that a hook or the attach caused
	lines   []string
	size    int
}

// decoder turns control mode's lines into notifications and replies. It does no I/O.
//
// A pane's text arrives unescaped, and a block's guard is guessable, so a pane
// could close a block early and then forge notifications. A verbatim block is
// therefore read on to a marker that no pane knows. Whatever the pane forged
// lies before the true guard, so the last one before the marker ends the block.
type decoder struct {
	notify func(Notification)
	next   func() *request // takes the oldest request that tmux has not begun, if any

	current *request
	block   *block
}

// feed takes one line without its newline, and may overwrite it.
func (d *decoder) feed(line []byte) error {
	b := d.block
	switch {
	case b == nil:
		return d.feedOutside(line)
	case b.verbatim():
		if string(line) == b.request.marker {
			return d.closeVerbatim()
		}
	case b.closedBy(string(line)):
		d.close(string(line))
		return nil
	}
	if b.size += len(line) + 1; b.size > maxReply {
		return fmt.Errorf("tmux sent a reply of more than %d MiB", maxReply>>20)
	}
	b.lines = append(b.lines, string(line))
	return nil
}

func (d *decoder) feedOutside(line []byte) error {
	guard, begins := bytes.CutPrefix(line, []byte("%begin "))
	if !begins {
		n := parseNotification(line)
		if _, isOutput := n.(Output); isOutput && d.current != nil {
			d.current.reply.interrupted = true
		}
		d.notify(n)
		return nil
	}
	d.block = &block{guard: string(guard)}
	if !bytes.HasSuffix(guard, []byte(" 1")) {
		return nil
	}
	if d.current == nil {
		if d.current = d.next(); d.current == nil {
			return errors.New("tmux answered a command that was not sent")
		}
	}
	d.block.request = d.current
	return nil
}

func (d *decoder) closeVerbatim() error {
	b := d.block
	for end := len(b.lines) - 1; end >= 0; end-- {
		if !b.closedBy(b.lines[end]) {
			continue
		}
		closer, after := b.lines[end], slices.Concat(b.lines[end+1:], []string{b.request.marker})
		b.lines = b.lines[:end:end]
		d.close(closer)
		for _, line := range after {
			if err := d.feed([]byte(line)); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New("tmux did not end a reply")
}

func (d *decoder) close(closer string) {
	b, r := d.block, d.block.request
	d.block = nil
	failed := strings.HasPrefix(closer, "%error")
	switch {
	case r == nil:
	case failed && !r.branchOpen:
		// tmux skips the rest of the line.
		d.current = nil
		r.finish(reply{}, &Error{strings.Join(b.lines, "; ")})
	case r.step().branch && !r.branchOpen:
		r.branchOpen = true
	default:
		if r.branchOpen = false; failed {
			r.failure = &Error{strings.Join(b.lines, "; ")}
		}
		if r.reply.steps = append(r.reply.steps, b.lines); len(r.reply.steps) == len(r.steps) {
			d.current = nil
			r.finish(r.reply, r.failure)
		}
	}
}

func (r *request) step() step { return r.steps[len(r.reply.steps)] }

func (b *block) verbatim() bool { return b.request != nil && b.request.step().verbatim }

func (b *block) closedBy(line string) bool {
	word, guard, _ := strings.Cut(line, " ")
	return guard == b.guard && (word == "%end" || word == "%error")
}

// plan returns the requests that carry steps: one, or with verbatim steps a
// second that prints the marker even if a failure cuts the first short.
// finish sees the reply without the markers.
func plan(steps []step, finish func(reply, error)) []*request {
	main := &request{}
	for _, s := range steps {
		main.steps = append(main.steps, s)
		if s.verbatim {
			if main.marker == "" {
				main.marker = newMarker()
			}
			main.steps = append(main.steps, printMarker(main.marker))
		}
	}
	main.finish = func(r reply, err error) {
		var wanted [][]string
		for i, lines := range r.steps {
			if i == 0 || !main.steps[i-1].verbatim {
				wanted = append(wanted, lines)
			}
		}
		r.steps = wanted
		finish(r, err)
	}
	if main.marker == "" {
		return []*request{main}
	}
	return []*request{main, {steps: []step{printMarker(main.marker)}, finish: func(reply, error) {}}}
}
