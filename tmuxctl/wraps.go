package tmuxctl

import (
	"regexp"
	"strings"
)

// Row is one row of a pane. Its text holds SGR sequences, OSC 8 links, and SO and SI around line drawing.
type Row struct {
	Text string
	// Wraps says that the line goes on in the next row.
	Wraps bool
}

var styling = regexp.MustCompile("\x1b\\[[0-9;:]*m|\x1b\\][^\x1b]*\x1b\\\\|[\x0e\x0f]")

// findWraps compares rows with the same text captured as whole lines, since only
// tmux 3.7 says which rows wrap. Versions pad the two differently, but never a
// line more than its rows. A wrap into a row that is empty goes unnoticed.
func findWraps(texts, lines []string, cols int) []Row {
	rows := make([]Row, len(texts))
	var rest string // of the line in hand
	for y, text := range texts {
		rows[y].Text = text
		plain := text
		if strings.ContainsAny(text, "\x1b\x0e\x0f") {
			plain = styling.ReplaceAllString(text, "")
		}
		content := strings.Trim(plain, " ")
		if rest == "" {
			for content != "" && len(lines) > 0 && strings.Trim(lines[0], " ") == "" {
				lines = lines[1:]
			}
			if len(lines) == 0 || content == "" && strings.Trim(lines[0], " ") != "" && leadingSpaces(lines[0]) < cols {
				continue
			}
			rest, lines = lines[0], lines[1:]
		}
		padding := len(plain)
		if content != "" {
			after, matches := strings.CutPrefix(strings.TrimLeft(rest, " "), content)
			if rest = after; !matches {
				rest = ""
				continue
			}
			padding -= len(strings.TrimRight(plain, " "))
		}
		used := min(padding, leadingSpaces(rest))
		if rest = rest[used:]; rest != "" {
			// What is left is the gap before a wide character that did not fit.
			rows[y] = Row{strings.TrimSuffix(text, strings.Repeat(" ", padding-used)), true}
		}
	}
	return rows
}

func leadingSpaces(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }
