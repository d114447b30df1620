package tmuxctl

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const widthsPerCommand = 128

// Widths asks how many cells tmux gives each character, alone. None may be ASCII or a control.
//
// It reads the answer from padding: the width modifier never returns, on 3.3a,
// from a character that the C library does not know.
func Widths(characters []rune) Command[map[rune]int] {
	const room = 3
	var steps []step
	for chunk := range slices.Chunk(characters, widthsPerCommand) {
		var format strings.Builder
		for _, r := range chunk {
			fmt.Fprintf(&format, "#{p%d:#{l:%c}}|", room, r)
		}
		steps = append(steps, stepf("display-message -p %s", Quote(format.String())))
	}
	return Command[map[rune]int]{steps: steps, decode: func(r reply) (map[rune]int, error) {
		widths := map[rune]int{}
		for padded := range strings.SplitSeq(strings.Join(slices.Concat(r.steps...), ""), "|") {
			if character, size := utf8.DecodeRuneInString(padded); size > 1 && strings.Trim(padded[size:], " ") == "" {
				widths[character] = max(room-len(padded[size:]), 0)
			}
		}
		return widths, nil
	}}
}
