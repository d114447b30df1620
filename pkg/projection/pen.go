package projection

import "bytes"

// pen is the SGR state: for each attribute, the parameters that set it.
type pen [attributeCount]string

const (
	bold = iota
	dim
	italic
	underline
	blink
	reverse
	hidden
	strike
	overline
	foreground
	background
	underlineColour
	attributeCount
)

var (
	setBy = map[int]int{
		1: bold, 2: dim, 3: italic, 4: underline, 21: underline, 5: blink, 6: blink, 7: reverse, 8: hidden, 9: strike,
		53: overline, 38: foreground, 48: background, 58: underlineColour,
	}
	clearedBy = map[int][]int{
		22: {bold, dim}, 23: {italic}, 24: {underline}, 25: {blink}, 27: {reverse}, 28: {hidden}, 29: {strike},
		55: {overline}, 39: {foreground}, 49: {background}, 59: {underlineColour},
	}
)

// apply takes the parameters of one SGR sequence.
func (p *pen) apply(params []byte) {
	for more := true; more; {
		var param []byte
		whole := params
		param, params, more = bytes.Cut(params, []byte{';'})
		code := leadingNumber(param)
		if (code == 38 || code == 48 || code == 58) && !bytes.ContainsRune(param, ':') {
			// The colour follows as 5;N or 2;R;G;B.
			arguments := 2
			if leadingNumber(params) == 2 {
				arguments = 4
			}
			for range arguments {
				_, params, more = bytes.Cut(params, []byte{';'})
			}
			param = bytes.TrimSuffix(whole[:len(whole)-len(params)], []byte{';'})
		}
		p.set(code, param)
	}
}

func (p *pen) set(code int, param []byte) {
	switch {
	case code == 0:
		*p = pen{}
	case string(param) == "4:0":
		p[underline] = ""
	case 30 <= code && code <= 37, 90 <= code && code <= 97:
		p[foreground] = string(param)
	case 40 <= code && code <= 47, 100 <= code && code <= 107:
		p[background] = string(param)
	default:
		if attribute, ok := setBy[code]; ok {
			p[attribute] = string(param)
		}
		for _, attribute := range clearedBy[code] {
			p[attribute] = ""
		}
	}
}

// leadingNumber reads digits up to the first other byte, and saturates.
func leadingNumber(b []byte) (n int) {
	for _, c := range b {
		if c < '0' || c > '9' {
			break
		}
		n = min(n*10+int(c-'0'), 1<<20)
	}
	return n
}

// marksSpaces reports whether a space written with this pen can be seen.
func (p *pen) marksSpaces() bool {
	return p[background] != "" || p[reverse] != "" || p[underline] != "" || p[strike] != "" || p[overline] != ""
}

// style is what decides how the next character looks.
type style struct {
	pen pen
	// lineDrawing is set for G0 and G1; shifted selects G1.
	lineDrawing [2]bool
	shifted     bool
}

// appendTo appends the sequences that put a terminal into this style.
func (s *style) appendTo(out []byte) []byte {
	out = append(out, "\x1b[m"...)
	for _, param := range s.pen {
		if param != "" {
			out = append(append(append(out, "\x1b["...), param...), 'm')
		}
	}
	for i, designate := range []string{"\x1b(", "\x1b)"} {
		out = append(append(out, designate...), choose[byte](s.lineDrawing[i], '0', 'B'))
	}
	return append(out, choose[byte](s.shifted, shiftOut, shiftIn))
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
