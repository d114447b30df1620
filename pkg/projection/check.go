package projection

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/fnv"
	"slices"
	"strings"
)

// privateOSC starts what only our own page understands. No program's output can hold it.
const privateOSC = "\x1b]7770"

// checkedHistory is how many rows of scrollback a check covers.
const checkedHistory = 24

func appendPrivate(out []byte, fields ...any) []byte {
	out = append(out, privateOSC...)
	for _, field := range fields {
		out = fmt.Appendf(out, ";%v", field)
	}
	return append(out, escape, '\\')
}

// What tmux reports differs by version and by row, so a check says how each row is to be read.
const (
	// Blanks count as one, since a tab does not say how wide it is.
	looseBlanks = 1 << iota
	// Links count. tmux leaves out one that goes on from the row before, so most rows say nothing.
	withLinks
)

// appendCheck appends a digest of the picture. A terminal whose own differs asks for a
// snapshot. The page's terminal/check.ts is the other half, and docs/api.md the contract.
func appendCheck(out []byte, s *picture, widths widthTable) []byte {
	rows := s.visible
	if !s.Alternate {
		rows = slices.Concat(s.history[max(len(s.history)-checkedHistory, 0):], rows)
	}
	d := digest{
		Hash32: fnv.New32a(),
		// 3.3 leaves out a background that was only erased to, and 3.2 an underline's colour.
		erased: s.AtLeast(3, 4) || !s.AtLeast(3, 3), underlineColours: s.AtLeast(3, 3),
	}
	d.add(s.Cols, s.Rows, len(rows), min(s.CursorX, s.Cols-choose(s.Wrap, 0, 1)), s.CursorY, s.ScrollTop, s.ScrollBottom)
	for _, on := range []bool{
		s.Alternate, s.CursorVisible, s.Wrap, s.Origin, s.Insert, s.ApplicationCursor, s.ApplicationKeypad,
		s.MouseStandard, s.MouseButton, s.MouseAll, s.MouseSGR,
	} {
		d.add(choose(on, 1, 0))
	}
	readings := make([]byte, len(rows))
	continued := false
	for y, r := range rows {
		reading := readingOf(r)
		readings[y] = '0' + reading
		d.row(r, reading)
		hasText := len(trimBlanks(r.runs, func(*pen) bool { return false })) > 0
		d.add(choose(continued && hasText && s.Rows > 1, 1, 0))
		continued = r.wraps && hasText
	}
	fields := []any{"check", d.Sum32(), string(bytes.TrimRight(readings, "0"))}
	if s.screenOnly {
		fields = append(fields, "screen")
	}
	return appendPrivate(widths.appendRules(out, s), fields...)
}

func readingOf(r row) (reading byte) {
	for _, piece := range r.runs {
		reading |= choose[byte](strings.Contains(piece.text, "\t"), looseBlanks, 0) | choose[byte](piece.link != "", withLinks, 0)
	}
	return reading
}

type digest struct {
	hash.Hash32
	erased, underlineColours bool
	scratch                  []byte
}

func (d *digest) add(numbers ...int) {
	d.scratch = d.scratch[:0]
	for _, n := range numbers {
		d.scratch = binary.BigEndian.AppendUint32(d.scratch, uint32(n))
	}
	d.Write(d.scratch)
}

// row adds each character, and of its looks only what can be seen.
func (d *digest) row(r row, reading byte) {
	loose, afterBlank := reading&looseBlanks != 0, false
	for _, piece := range trimBlanks(r.runs, func(p *pen) bool { return !loose && (p.drawsOnSpaces() || d.erased && p.marksSpaces()) }) {
		for _, c := range piece.text {
			looks, linked, blank := piece.pen, piece.link != "", c == ' ' || c == '\t'
			if looks.underline == 0 || !d.underlineColours {
				looks.underlineColour = 0
			}
			if blank && (loose || !looks.drawsOnSpaces()) {
				c, looks, linked = ' ', pen{background: choose(loose, 0, looks.background)}, false
			}
			if !loose || !blank || !afterBlank {
				d.add(int(c), int(looks.attributes)|int(looks.underline)<<10|choose(linked, 1<<13, 0),
					int(looks.foreground), int(looks.background), int(looks.underlineColour))
			}
			afterBlank = blank
		}
	}
}
