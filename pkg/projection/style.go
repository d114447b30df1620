package projection

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/owlmux/owlmux/tmuxctl"
)

// style is what decides how the next character looks.
type style struct {
	pen pen
	// penKnown says that the pen was seen to be set, or read from a cell.
	penKnown bool
	// link is the parameters and address of an OSC 8, or empty.
	link string
	// lineDrawing is set for G0 and G1; shifted selects G1.
	lineDrawing [2]bool
	shifted     bool
	// guessed says that line drawing was found on, and may as well be in G0.
	guessed bool
}

func (s *style) drawing() bool { return s.lineDrawing[choose(s.shifted, 1, 0)] }

// appendTo appends the sequences that set the pen and the link. Line drawing is never left to the terminal.
func (s *style) appendTo(out []byte) []byte { return appendLink(s.pen.appendTo(out), s.link) }

func appendLink(out []byte, link string) []byte {
	return append(append(append(out, "\x1b]8;"...), choose(link == "", ";", link)...), escape, '\\')
}

var boxGlyphs = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// drawn is what tmux shows for a character of the line-drawing set.
func drawn(r rune) rune {
	switch {
	case '`' <= r && r <= '~':
		return boxGlyphs[r-'`']
	case '+' <= r && r <= '.':
		return [...]rune{'→', '←', '↑', '↓'}[r-'+']
	case r == '0':
		return '▮'
	}
	return r
}

func (f *filter) distrustStyle() { f.style.penKnown, f.styleChecked = false, false }

// learnStyle reads the style that tmux does not report from the last character
// written, if it can find that. It reports whether the filter's was wrong.
func (f *filter) learnStyle(s *picture) (wasWrong bool) {
	was := f.style
	// Under tmux's terminfo, a curses program puts line drawing in G1 once, as it starts, and later only shifts to it.
	if !f.designatedG1 && (s.Alternate || slices.ContainsFunc(s.Visible, func(r tmuxctl.Row) bool { return strings.ContainsRune(r.Text, shiftOut) })) {
		f.style.lineDrawing[1] = true
	}
	y := len(s.history) + s.CursorY - f.witnessAbove
	rows := slices.Concat(s.history, s.visible)
	if f.witness == 0 || y < 0 || y >= len(rows) {
		return false
	}
	runs := trimBlanks(rows[y].runs, func(*pen) bool { return false })
	if len(runs) == 0 {
		return false
	}
	cell := runs[len(runs)-1]
	if last, _ := utf8.DecodeLastRuneInString(cell.text); last != choose(cell.drawing, drawn(f.witness), f.witness) {
		return false
	}

	now := &f.style
	if !now.penKnown {
		now.pen, now.penKnown = cell.pen, true
	}
	if !f.styleChecked && cell.link != "" && now.link == "" {
		now.link = cell.link
	}
	if f.witness < utf8.RuneSelf && cell.drawing != now.drawing() {
		now.guessed = cell.drawing && !now.shifted
		now.shifted = now.shifted || cell.drawing
		now.lineDrawing[choose(now.shifted, 1, 0)] = cell.drawing
	}
	f.styleChecked = true
	return now.pen != was.pen || now.link != was.link || now.drawing() != was.drawing()
}
