package projection

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// The filter's second half: what each whole control or sequence does, and what of it is passed on.

const (
	insertMode = 4
	// maxCount caps a repeat count, which xterm.js would loop over in full.
	maxCount = 1000
)

// fullReset also asks for what tmux always does: a backspace undoes a wrap.
const fullReset = "\x1bc\x1b[?45h"

// unreported is the part of a terminal's state that a snapshot lacks.
type unreported struct {
	style, saved, mainStyle style
	designatedG1            bool
	cursorShape             int
	keyboard                keyboard
}

func (f *filter) control(out []byte, c byte) []byte {
	f.dropHalfCharacter()
	switch c {
	case bell:
		f.hear(Bell, "")
		return out
	case shiftOut, shiftIn:
		f.style.shifted, f.style.guessed, f.styleChecked = c == shiftOut, false, false
		f.noteIntricate()
		return out
	case '\t':
		f.witness = 0
	default:
		f.noteIntricate()
	}
	return append(out, c)
}

func (f *filter) noteIntricate() { f.intricate, f.witness = true, 0 }

func (f *filter) finishEscape(out []byte, final byte) []byte {
	sequence := string(append(f.held, final))
	f.enter(inGround)
	switch sequence {
	case "[":
		f.state = inCSI
	case "]":
		f.state = inOSC
	case "P":
		f.state = inDCSHeader
	case "_", "^", "X", "k":
		f.state = inString
	case "(0", "(B", ")0", ")B":
		f.designate(sequence[0] == ')', final == '0')
	case "7":
		return f.save(out)
	case "8":
		return f.restore(out)
	case "c":
		f.unreported = unreported{style: style{penKnown: true}, saved: style{penKnown: true}, designatedG1: true}
		f.noteIntricate()
		return append(out, fullReset...)
	case "#8", "=", ">", "D", "E", "H", "M":
		f.noteIntricate()
		return append(append(out, escape), sequence...)
	}
	return out
}

func (f *filter) designate(g1, lineDrawing bool) {
	if f.style.guessed && !g1 {
		f.style.shifted, f.style.guessed = false, false
	}
	f.style.lineDrawing[choose(g1, 1, 0)] = lineDrawing
	f.designatedG1 = f.designatedG1 || g1
	f.noteIntricate()
}

func (f *filter) save(out []byte) []byte {
	f.saved = f.style
	return append(out, "\x1b7"...)
}

// restore sets the style itself, since a snapshot has reset the one that the terminal saved.
func (f *filter) restore(out []byte) []byte {
	f.style, f.styleChecked = f.saved, false
	f.noteIntricate()
	return f.style.appendTo(append(out, "\x1b8"...))
}

func (f *filter) finishCSI(out []byte, final byte) []byte {
	params := f.held
	private, isPrivate := bytes.CutPrefix(params, []byte{'?'})
	shape, hasSpace := bytes.CutSuffix(params, []byte{' '})
	switch {
	case len(params) > maxParams || bytes.Count(params, []byte{';'}) >= maxParamCount:
		return out
	case isPrivate && isNumeric(private) && (final == 'h' || final == 'l'):
		return f.setPrivateModes(out, private, final)
	case hasSpace && isNumeric(shape) && final == 'q':
		f.cursorShape = leadingNumber(shape)
	case len(params) > 0 && '<' <= params[0] && params[0] <= '>' && isNumeric(params[1:]):
		f.keyboard.request(params, final)
		return out
	case !isNumeric(params):
		return out
	case final == 'm':
		f.style.penKnown = f.style.penKnown || leadingNumber(params) == 0
		if !f.style.pen.apply(params) {
			f.noteIntricate()
			return f.style.pen.appendTo(out)
		}
	case final == 's':
		return f.save(out)
	case final == 'u':
		return f.restore(out)
	case final == 'h' || final == 'l':
		if !slices.ContainsFunc(bytes.Split(params, []byte{';'}), func(mode []byte) bool { return leadingNumber(mode) == insertMode }) {
			return out
		}
		params = strconv.AppendInt(nil, insertMode, 10)
	case strings.IndexByte("@LMPSTXZb", final) >= 0:
		if leadingNumber(params) > maxCount {
			params = []byte(strconv.Itoa(maxCount))
		}
	case strings.IndexByte("ABCDEFGHJK`dfgr", final) < 0:
		return out
	}
	f.noteIntricate()
	return append(append(append(out, escape, '['), params...), final)
}

func isNumeric(params []byte) bool {
	return !bytes.ContainsFunc(params, func(r rune) bool { return r < '0' || r > ';' })
}

// setPrivateModes leaves out focus reporting, which a terminal answers at once,
// and bracketed paste, which tmux applies.
func (f *filter) setPrivateModes(out, modes []byte, final byte) []byte {
	on := final == 'h'
	for param := range bytes.SplitSeq(modes, []byte{';'}) {
		switch mode := leadingNumber(param); mode {
		case 2004:
			if on {
				f.keyboard.notePrompt()
			}
			continue
		case 3:
			// tmux keeps its width, and only clears.
			out = append(out, "\x1b[H\x1b[2J"...)
		case 1049:
			f.keyboard.switchScreen(on)
			if on {
				f.mainStyle, out = f.style, append(out, "\x1b[?1049h"...)
			} else {
				f.style.pen, f.style.penKnown, f.styleChecked = f.mainStyle.pen, false, false
				out = f.style.pen.appendTo(append(out, "\x1b[?1049l"...))
			}
		case 1, 6, 7, 12, 25, 47, 1000, 1002, 1003, 1006, 1047, 2026:
			out = append(strconv.AppendInt(append(out, "\x1b[?"...), int64(mode), 10), final)
		case 1001:
		default:
			continue
		}
		f.noteIntricate()
	}
	return out
}

// finishOSC passes a hyperlink, and nothing else.
func (f *filter) finishOSC(out []byte) []byte {
	link, isLink := parseLink(f.held)
	if !isLink {
		f.command(f.held)
		return out
	}
	f.style.link = link
	f.noteIntricate()
	return appendLink(out, link)
}
