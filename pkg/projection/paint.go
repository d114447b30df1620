package projection

import (
	"fmt"
	"slices"
	"strings"
)

// painter writes the bytes that bring a terminal of the right size to a picture.
type painter struct {
	runWriter
	*picture
	widths widthTable
}

// paint appends the whole picture. known supplies what tmux does not report.
func paint(out []byte, s *picture, known *unreported, widths widthTable) []byte {
	// With wrapping off, a character whose width the terminal disputes cannot shift later rows.
	p := painter{runWriter{out: append(out, fullReset+"\x1b[?7l"...)}, s, widths}
	p.out = widths.appendRules(p.out, s)
	p.tabStops()

	if s.Alternate {
		main := make([]row, s.Rows)
		copy(main, s.hidden)
		p.lines(slices.Concat(s.history, main))
		p.moveTo(min(s.SavedX, s.Cols-1), min(s.SavedY, s.Rows-1))
		p.printf("\x1b[?1049h\x1b[H")
		// xterm.js keeps tab stops for each screen.
		p.tabStops()
		p.lines(s.visible)
	} else {
		p.lines(slices.Concat(s.history, s.visible))
	}

	p.printf("\x1b[%d;%dr", s.ScrollTop+1, s.ScrollBottom+1)
	p.mode(6, s.Origin)
	p.mode(7, s.Wrap)
	p.moveTo(s.CursorX, s.CursorY-choose(s.Origin, s.ScrollTop, 0))
	if s.CursorX >= s.Cols || s.Origin && (s.CursorY < s.ScrollTop || s.CursorY > s.ScrollBottom) {
		// No standard sequence puts it there.
		p.out = appendPrivate(p.out, "cursor", min(s.CursorX, s.Cols), s.CursorY)
	}

	p.use(run{pen: known.style.pen, link: known.style.link})
	p.mode(1, s.ApplicationCursor)
	p.mode(25, s.CursorVisible)
	p.mode(1006, s.MouseSGR)
	// Turning one mouse mode off turns them all off.
	p.printf("%s%s%s", choose(s.MouseStandard, "\x1b[?1000h", ""), choose(s.MouseButton, "\x1b[?1002h", ""), choose(s.MouseAll, "\x1b[?1003h", ""))
	p.printf("%s%s", choose(s.Insert, "\x1b[4h", ""), choose(s.ApplicationKeypad, "\x1b=", ""))
	shape := known.cursorShape
	if i := slices.Index([]string{"default", "block", "underline", "bar"}, s.CursorShape); i >= 0 {
		shape = max(2*i-choose(s.CursorBlinks, 1, 0), 0)
	}
	p.printf("\x1b[%d q", shape)
	return p.out
}

func (p *painter) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *painter) moveTo(x, y int) { p.printf("\x1b[%d;%dH", max(y, 0)+1, x+1) }

func (p *painter) mode(number int, on bool) { p.printf("\x1b[?%d%c", number, choose(on, 'h', 'l')) }

func (p *painter) tabStops() {
	usual := len(p.TabStops) == (p.Cols-1)/tabWidth
	for i, column := range p.TabStops {
		usual = usual && column == (i+1)*tabWidth
	}
	if usual {
		return
	}
	p.printf("\x1b[3g")
	for _, column := range p.TabStops {
		p.printf("\x1b[%dG\x1bH", column+1)
	}
	p.printf("\r")
}

// lines paints rows downward from the cursor, and leaves no style set.
func (p *painter) lines(rows []row) {
	for y, r := range rows {
		last := y == len(rows)-1
		wraps := r.wraps && !last && p.Rows > 1
		if wraps {
			// Only a character that does not fit marks the next row as wrapped. It is
			// written before this row is, so that nothing depends on the row's width.
			p.printf("\x1b[?7h\x1b[%dG  \x1b[?7l\r\x1b[X\x1bM\x1b[%[1]dG\x1b[X\r", p.Cols)
		}
		p.row(r)
		// A background would fill a row that scrolls in, and a line feed undoes a wrap.
		p.use(run{})
		if !last {
			p.out = append(p.out, choose(wraps, "\r\x1b[B", "\r\n")...)
		}
	}
}

func (p *painter) row(r row) {
	var tabs []tabSpan
	for _, piece := range r.runs {
		for p.use(piece); ; tabs = tabs[1:] {
			text, rest, hasTab := strings.Cut(piece.text, "\t")
			if p.out, piece.text = append(p.out, text...), rest; !hasTab {
				break
			}
			if tabs == nil {
				tabs = placeTabs(r, p.picture, p.widths)
			}
			// Erasing gives its cells their background.
			p.printf("\x1b[%dX\x1b[%dG", max(tabs[0].to-tabs[0].from, 1), tabs[0].to+1)
		}
	}
}
