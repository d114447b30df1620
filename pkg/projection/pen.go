package projection

import (
	"bytes"
	"strconv"
)

// pen is the SGR state.
type pen struct {
	// attributes has bit N set for SGR N, and bit 0 for an overline.
	attributes uint16
	// underline is the style, from 1 for single to 5 for dashed.
	underline                               uint8
	foreground, background, underlineColour colour
}

const (
	overline = 1 << 0
	bold     = 1 << 1
	dim      = 1 << 2
	blink    = 1 << 5
	reverse  = 1 << 7
	strike   = 1 << 9
)

// colour is 0 for the default, and otherwise a kind and its value.
type colour uint32

const (
	indexed colour = 1 << 24
	direct  colour = 2 << 24
)

// apply takes the parameters of one SGR sequence as tmux does. It reports
// whether xterm.js can be trusted to read them the same way.
func (p *pen) apply(params []byte) (usual bool) {
	var room [maxParamCount][]byte
	list := room[:0]
	for param := range bytes.SplitSeq(params, []byte{';'}) {
		list = append(list, param)
	}
	usual = true
	for len(list) > 0 {
		param, code := list[0], leadingNumber(list[0])
		list = list[1:]
		switch target := p.colourFor(code); {
		case bytes.IndexByte(param, ':') >= 0:
			p.applyColons(bytes.Split(param, []byte{':'}))
			usual = false
		case target != nil:
			used, valid := target.read(list)
			list, usual = list[used:], usual && valid && code != 58
		default:
			p.set(code)
			usual = usual && code != 6 && code != 59
		}
	}
	return usual
}

func (p *pen) colourFor(code int) *colour {
	switch code {
	case 38:
		return &p.foreground
	case 48:
		return &p.background
	case 58:
		return &p.underlineColour
	}
	return nil
}

// read takes 5;N or 2;R;G;B, and returns how many parameters tmux uses up.
func (c *colour) read(list [][]byte) (used int, valid bool) {
	number := func(i int) (colour, bool) {
		if i >= len(list) || len(list[i]) == 0 || bytes.IndexByte(list[i], ':') >= 0 {
			return 0, false
		}
		n := leadingNumber(list[i])
		return colour(n), n <= 255
	}
	kind, _ := number(0)
	red, hasRed := number(1)
	green, hasGreen := number(2)
	blue, hasBlue := number(3)
	switch {
	case kind == 5:
		*c = choose(hasRed, indexed|red, 0)
		return min(2, len(list)), hasRed
	case kind == 2 && hasRed && hasGreen && hasBlue:
		*c = direct | red<<16 | green<<8 | blue
		return 4, true
	}
	return min(1, len(list)), false
}

func (p *pen) applyColons(parts [][]byte) {
	code, kind := leadingNumber(parts[0]), leadingNumber(parts[1])
	switch target := p.colourFor(code); {
	case code == 4 && len(parts) == 2 && len(parts[1]) > 0 && kind <= 5:
		p.underline = uint8(kind)
	case target == nil || len(parts) < 3 || len(parts) > 7:
	case kind == 2 && len(parts) > 5:
		// A colour space comes first.
		target.read(append([][]byte{parts[1]}, parts[3:]...))
	default:
		target.read(parts[1:])
	}
}

func (p *pen) set(code int) {
	switch {
	case code == 0:
		*p = pen{}
	case code == 4, code == 21, code == 24:
		p.underline = choose(code == 24, 0, choose[uint8](code == 4, 1, 2))
	case code <= 9:
		p.attributes |= choose[uint16](code == 6, blink, 1<<code)
	case code == 22:
		p.attributes &^= bold | dim
	case 23 <= code && code <= 29:
		p.attributes &^= 1 << (code - 20)
	case code == 53:
		p.attributes |= overline
	case code == 55:
		p.attributes &^= overline
	case code == 39, code == 49, code == 59:
		*p.colourFor(code - 1) = 0
	case code%10 >= 8:
	case code/10 == 3, code/10 == 9:
		p.foreground = indexed | colour(code%10+choose(code >= 90, 8, 0))
	case code/10 == 4, code/10 == 10:
		p.background = indexed | colour(code%10+choose(code >= 90, 8, 0))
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

// drawsOnSpaces reports whether a space written with this pen shows more than a background.
func (p *pen) drawsOnSpaces() bool {
	return p.underline != 0 || p.attributes&(reverse|strike|overline) != 0
}

// marksSpaces reports whether a space written with this pen can be seen.
func (p *pen) marksSpaces() bool { return p.background != 0 || p.drawsOnSpaces() }

// appendTo appends the sequence that sets this pen, whatever came before.
func (p *pen) appendTo(out []byte) []byte {
	out = append(out, "\x1b["...)
	for code := range 10 {
		if p.attributes&(1<<code) != 0 {
			out = appendParams(out, choose(code == 0, 53, code))
		}
	}
	if p.underline != 0 {
		out = append(out, ';', '4', ':', '0'+p.underline)
	}
	for i, c := range []colour{p.foreground, p.background, p.underlineColour} {
		switch base, n := 30+10*i, int(c&0xffffff); {
		case c&direct != 0:
			out = appendParams(out, base+8, 2, n>>16, n>>8&0xff, n&0xff)
		case c == 0:
		case n < 16 && base < 50:
			out = appendParams(out, base+n%8+n/8*60)
		default:
			out = appendParams(out, base+8, 5, n)
		}
	}
	return append(out, 'm')
}

func appendParams(out []byte, params ...int) []byte {
	for _, n := range params {
		out = strconv.AppendInt(append(out, ';'), int64(n), 10)
	}
	return out
}
