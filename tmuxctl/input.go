package tmuxctl

import (
	"fmt"
	"slices"
	"strings"
)

// keysPerCommand is where send-keys -H is fastest; its cost is superlinear.
const keysPerCommand = 256

// SendKeys types bytes into a pane, unchanged. It first leaves copy mode, which
// would swallow them. It does not wait at the [Gate], so for a pane known to be
// in a mode, send [LeaveMode] before it.
func SendKeys(t Target, keys []byte) Command[None] {
	steps := LeaveMode(t).steps
	for chunk := range slices.Chunk(keys, keysPerCommand) {
		steps = append(steps, keysStep(t, chunk))
	}
	return effect(steps...)
}

func keysStep(t Target, keys []byte) step { return stepf("send-keys -H -t %s % x", t.quoted(), keys) }

// LeaveMode takes a pane out of copy mode or any other mode.
func LeaveMode(t Target) Command[None] {
	return effect(stepf("copy-mode -q -t %s", t.quoted())).notifying()
}

// Paste pastes text as a terminal does: line ends become CR, and the text is
// bracketed if the program asked for that. It leaves no buffer behind. The
// result is false if the pane is dead, where tmux before 3.4 would crash.
func Paste(t Target, text string) Command[bool] {
	return throughBuffer(t, strings.ReplaceAll(withoutPasteEnd(text), "\r\n", "\n"), "-p", false)
}

// Pour delivers the same bytes as [SendKeys], some twenty times faster, but
// cannot carry NUL and never copies to synchronized panes. The result is as for [Paste].
// It runs only as a [Script], whose input is the text: that spares tmux's parser.
func Pour(t Target, server Server, text string) Command[bool] {
	if atLeast(server.Version, 3, 7, "") {
		// It would rewrite control characters otherwise.
		return throughBuffer(t, text, "-r -S", true)
	}
	return throughBuffer(t, text, "-r", true)
}

func throughBuffer(t Target, text, flags string, fromStdin bool) Command[bool] {
	if strings.ContainsRune(text, 0) {
		return Command[bool]{invalid: invalidError("tmux cannot paste text that holds a NUL byte")}
	}
	if text == "" {
		return Command[bool]{invalid: invalidError("there is nothing to paste")}
	}
	buffer := "tmuxctl" + newMarker()
	// if-shell runs even when its target is gone, so the pane's id is checked too.
	alive := "#{==:#{pane_id}/#{pane_dead}," + t.Pane.String() + "/0}"
	fill, stdin := stepf("load-buffer -b %s -", buffer), text
	if !fromStdin {
		fill, stdin = stepf("set-buffer -b %s -- %s", buffer, Quote(text)), ""
	}
	return Command[bool]{
		notifies: true,
		stdin:    stdin,
		steps: append(LeaveMode(t).steps,
			stepf("display-message -p -t %s %s", t.quoted(), Quote("#{pane_dead}")),
			fill,
			ifFormat("-t "+t.quoted(), alive,
				fmt.Sprintf("paste-buffer %s -b %s -t %s", flags, buffer, t.quoted()),
				printMarker("dead").text),
			// A paste that tmux refuses would not delete it.
			stepf("delete-buffer -b %s", buffer),
		),
		decode: func(r reply) (bool, error) {
			// A pane can die while the buffer is loaded.
			return slices.Contains(r.steps[1], "0") && !slices.Contains(r.steps[3], "dead"), nil
		},
	}
}

// withoutPasteEnd removes the sequence that would end a bracketed paste early
// and let the rest run, also where removing one forms another.
func withoutPasteEnd(text string) string {
	const end = "\x1b[201~"
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		out = append(out, text[i])
		if start := len(out) - len(end); start >= 0 && string(out[start:]) == end {
			out = out[:start]
		}
	}
	return string(out)
}
