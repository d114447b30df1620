package projection

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// painter writes the bytes that bring a terminal of the right size to a snapshot.
type painter struct {
	out []byte
	// rows follows the style, which tmux carries from each captured row to the next.
	rows filter
}

// paint appends the whole picture. remembered supplies what tmux does not report.
func paint(out []byte, s *tmuxctl.Snapshot, remembered *filter) []byte {
	// With wrapping off, a character whose width the terminal disputes cannot shift later rows.
	p := painter{out: append(out, fullReset+"\x1b[?7l\x1b[3g"...)}
	for _, column := range s.TabStops {
		p.printf("\x1b[%dG\x1bH", column+1)
	}
	p.printf("\r")

	p.startCapture()
	for _, row := range s.History {
		p.row(row)
		p.newline()
	}
	if s.Alternate {
		visibleStyle := p.rows.style
		p.startCapture()
		p.screen(s.Hidden, s.Rows, 0)
		p.moveTo(min(s.SavedX, s.Cols-1), min(s.SavedY, s.Rows-1))
		p.printf("\x1b[m\x1b[?1049h\x1b[H")
		p.use(visibleStyle)
	}
	cursorRowStyle := p.screen(s.Visible, s.Rows, s.CursorY)

	p.printf("\x1b[%d;%dr", s.ScrollTop+1, s.ScrollBottom+1)
	p.mode(6, s.Origin)
	p.mode(7, s.Wrap)
	cursorY := s.CursorY - choose(s.Origin, s.ScrollTop, 0)
	if s.CursorX >= s.Cols && s.CursorY < len(s.Visible) {
		// Only writing the last cell leaves a wrap pending.
		p.moveTo(0, cursorY)
		p.use(cursorRowStyle)
		p.out = p.rows.feed(p.out, []byte(s.Visible[s.CursorY]), time.Time{})
	} else {
		p.moveTo(s.CursorX, cursorY)
	}

	p.printf("\x1b]8;;\x1b\\")
	current := remembered.style
	current.lineDrawing[1] = current.lineDrawing[1] || mayShiftToLines(s)
	p.use(current)
	p.mode(1, s.ApplicationCursor)
	p.mode(25, s.CursorVisible)
	p.mode(1006, s.MouseSGR)
	// Turning one mouse mode off turns them all off.
	p.printf("%s%s%s", choose(s.MouseStandard, "\x1b[?1000h", ""), choose(s.MouseButton, "\x1b[?1002h", ""), choose(s.MouseAll, "\x1b[?1003h", ""))
	p.printf("%s%s", choose(s.Insert, "\x1b[4h", ""), choose(s.ApplicationKeypad, "\x1b=", ""))
	p.printf("\x1b[%d q", remembered.cursorShape)
	return p.out
}

// mayShiftToLines guesses what tmux does not report. Under tmux's terminfo, a
// curses program puts line drawing in G1 once, as it starts, and later only shifts to it.
func mayShiftToLines(s *tmuxctl.Snapshot) bool {
	return s.Alternate || slices.ContainsFunc(s.Visible, func(row string) bool { return strings.ContainsRune(row, shiftOut) })
}

func (p *painter) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *painter) moveTo(x, y int) { p.printf("\x1b[%d;%dH", max(y, 0)+1, x+1) }

func (p *painter) mode(number int, on bool) { p.printf("\x1b[?%d%c", number, choose(on, 'h', 'l')) }

func (p *painter) use(s style) {
	p.rows.style = s
	p.out = s.appendTo(p.out)
}

// startCapture sets the style that a capture begins in: it marks line drawing with a bare SO.
func (p *painter) startCapture() { p.use(style{lineDrawing: [2]bool{false, true}}) }

// screen paints height rows, and returns the style in which row marked began.
func (p *painter) screen(rows []string, height, marked int) (markedStyle style) {
	for y := range height {
		if y > 0 {
			p.newline()
		}
		if y == marked {
			markedStyle = p.rows.style
		}
		if y < len(rows) {
			p.row(rows[y])
		}
	}
	return markedStyle
}

// row leaves out the blanks that tmux pads with, or they would be copied with the text.
func (p *painter) row(row string) {
	p.out = p.rows.feed(p.out, []byte(row), time.Time{})
	if !p.rows.style.pen.marksSpaces() {
		p.out = bytes.TrimRight(p.out, " ")
	}
}

// newline keeps the background from filling a row that scrolls in.
func (p *painter) newline() {
	if colour := p.rows.style.pen[background]; colour != "" {
		p.printf("\x1b[49m\r\n\x1b[%sm", colour)
	} else {
		p.out = append(p.out, "\r\n"...)
	}
}
