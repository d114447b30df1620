package projection

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	bell       = 0x07
	shiftOut   = 0x0e
	shiftIn    = 0x0f
	cancel     = 0x18
	substitute = 0x1a
	escape     = 0x1b
	del        = 0x7f

	// tmux drops a control sequence with more parameters than this.
	maxParams = 63
	// maxString bounds a link or a notification, and maxLongString what can hold a copy in base64.
	maxString     = 4096
	maxLongString = MaxClipboard * 3 / 2
	// maxNesting is how many of tmux's passthrough wrappers are opened.
	maxNesting = 3
	// maxCount caps a repeat count, which xterm.js would loop over in full.
	maxCount = 1000
	// stringTimeout is when tmux gives up on an unterminated string.
	stringTimeout = 5 * time.Second
)

// fullReset also asks for what tmux always does: a backspace undoes a wrap.
const fullReset = "\x1bc\x1b[?45h"

type filterState int

const (
	inGround filterState = iota
	inEscape
	inCSI
	inOSC
	inString // APC, PM, SOS or a window title: ended by any escape
	inDCS    // ended only by ST
	inDCSEscape
)

// filter turns a pane's raw output into what a second terminal may safely
// repeat. It splits the stream where tmux does and passes only what tmux draws,
// so no query is answered twice and no title is printed as text. It passes only
// whole characters and sequences, so a snapshot can come between any two calls.
//
// On the way it remembers what tmux cannot report.
type filter struct {
	state filterState
	held  []byte    // the unfinished character, or the sequence after its introducer
	since time.Time // when the open string began

	unreported
	listener
	nesting int
}

// unreported is the part of a terminal's state that a snapshot lacks.
type unreported struct {
	style, saved, mainStyle style
	cursorShape             int
	keyboard                keyboard
}

// timedOut reports whether tmux has given up on a string that is still open here.
func (f *filter) timedOut(now time.Time) bool {
	return f.state >= inOSC && now.Sub(f.since) > stringTimeout
}

// align takes the unfinished sequence from a snapshot. That cannot include half a character.
func (f *filter) align(pending []byte, now time.Time) {
	if len(pending) > 0 || f.state != inGround {
		f.enter(inGround)
		// Whatever in it was finished has been heard already.
		before := f.listener
		f.feed(nil, pending, now)
		f.listener = before
	}
}

// startsInsideCharacter reports whether data continues a character whose start was never seen.
func (f *filter) startsInsideCharacter(data []byte) bool {
	return f.state == inGround && len(f.held) == 0 && len(data) > 0 && !utf8.RuneStart(data[0])
}

func (f *filter) enter(state filterState) {
	f.state, f.held = state, choose(cap(f.held) > 2*maxString, nil, f.held[:0])
}

// feed appends to out what data lets through.
func (f *filter) feed(out, data []byte, now time.Time) []byte {
	for len(data) > 0 {
		if f.state == inGround && len(f.held) == 0 {
			n := plainPrefix(data)
			if out, data = append(out, data[:n]...), data[n:]; len(data) == 0 {
				break
			}
		}
		wasString := f.state >= inOSC
		out, data = f.step(out, data[0]), data[1:]
		if !wasString && f.state >= inOSC {
			f.since = now
		}
	}
	return out
}

func plainPrefix(data []byte) (n int) {
	for n < len(data) {
		if c := data[n]; ' ' <= c && c < del || c == '\r' || c == '\n' {
			n++
		} else if r, size := utf8.DecodeRune(data[n:]); size > 1 && !unicode.IsControl(r) {
			n += size
		} else {
			break
		}
	}
	return n
}

func (f *filter) step(out []byte, c byte) []byte {
	switch {
	case f.state == inDCS && c == escape:
		f.state = inDCSEscape
	case f.state == inDCSEscape && c == '\\':
		f.unwrap()
		f.enter(inGround)
	case f.state >= inDCS:
		f.state = inDCS
		f.holdString(c)
	case c == escape, c == cancel, c == substitute, c == bell && f.state == inOSC:
		if f.state == inOSC {
			out = appendLink(out, f.held)
			f.command(f.held)
		}
		f.enter(choose(c == escape, inEscape, inGround))
	case f.state == inString:
	case f.state == inOSC:
		f.holdString(c)
	case c < ' ':
		return f.control(out, c)
	case f.state == inGround:
		return f.text(out, c)
	case c >= del:
	case f.state == inEscape && c < '0', f.state == inCSI && c < '@':
		f.hold(c, maxParams)
	case f.state == inEscape:
		return f.finishEscape(out, c)
	default:
		out = f.finishCSI(out, c)
		f.enter(inGround)
	}
	return out
}

// hold keeps one byte more than limit, to mark the excess.
func (f *filter) hold(c byte, limit int) {
	if len(f.held) <= limit {
		f.held = append(f.held, c)
	}
}

func (f *filter) holdString(c byte) {
	long := len(f.held) >= maxString && (bytes.HasPrefix(f.held, []byte("52;")) || bytes.HasPrefix(f.held, passthrough))
	f.hold(c, choose(long, maxLongString, maxString))
}

var passthrough = []byte("tmux;")

// unwrap listens to what a program addressed to the terminal outside tmux.
func (f *filter) unwrap() {
	wrapped, isWrapped := bytes.CutPrefix(f.held, passthrough)
	if isWrapped && len(f.held) > maxLongString && bytes.HasPrefix(wrapped, []byte("\x1b]52;")) {
		f.hear(CopyTooLarge, "")
	} else if isWrapped && f.nesting < maxNesting {
		outer := filter{listener: f.listener, nesting: f.nesting + 1}
		outer.feed(nil, wrapped, f.since)
		f.listener = outer.listener
	}
}

func (f *filter) control(out []byte, c byte) []byte {
	if f.state == inGround {
		f.held = f.held[:0]
	}
	if c == bell {
		f.hear(Bell, "")
		return out
	}
	if c == shiftOut || c == shiftIn {
		f.style.shifted = c == shiftOut
	}
	return append(out, c)
}

// text drops invalid UTF-8, and the C1 controls, which xterm.js obeys and tmux does not.
func (f *filter) text(out []byte, c byte) []byte {
	if utf8.RuneStart(c) {
		f.held = f.held[:0]
	}
	if f.held = append(f.held, c); !utf8.FullRune(f.held) {
		return out
	}
	out = append(out, f.held[:plainPrefix(f.held)]...)
	f.held = f.held[:0]
	return out
}

func (f *filter) finishEscape(out []byte, final byte) []byte {
	sequence := string(append(f.held, final))
	f.enter(inGround)
	switch sequence {
	case "[":
		f.state = inCSI
	case "]":
		f.state = inOSC
	case "P":
		f.state = inDCS
	case "_", "^", "X", "k":
		f.state = inString
	case "(0", "(B", ")0", ")B":
		f.style.lineDrawing[sequence[0]-'('] = final == '0'
	case "7":
		f.saved = f.style
	case "8":
		f.style = f.saved
	case "c":
		f.unreported = unreported{}
		return append(out, fullReset...)
	case "#8", "=", ">", "D", "E", "H", "M":
	default:
		return out
	}
	if f.state != inGround {
		return out
	}
	return append(append(out, escape), sequence...)
}

func (f *filter) finishCSI(out []byte, final byte) []byte {
	params := f.held
	private, isPrivate := bytes.CutPrefix(params, []byte{'?'})
	shape, hasSpace := bytes.CutSuffix(params, []byte{' '})
	switch {
	case len(params) > maxParams:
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
		f.style.pen.apply(params)
	case final == 's':
		f.saved = f.style
	case final == 'u':
		f.style = f.saved
	case (final == 'h' || final == 'l') && string(params) == "4":
	case strings.IndexByte("@LMPSTXZb", final) >= 0:
		if leadingNumber(params) > maxCount {
			params = []byte(strconv.Itoa(maxCount))
		}
	case strings.IndexByte("ABCDEFGHJK`dfgr", final) < 0:
		return out
	}
	return append(append(append(out, escape, '['), params...), final)
}

func isNumeric(params []byte) bool {
	return !bytes.ContainsFunc(params, func(r rune) bool { return r < '0' || r > ';' })
}

// setPrivateModes leaves out focus reporting, which a terminal answers at once,
// and bracketed paste, which tmux applies.
func (f *filter) setPrivateModes(out, modes []byte, final byte) []byte {
	for param := range bytes.SplitSeq(modes, []byte{';'}) {
		switch mode := leadingNumber(param); mode {
		case 2004:
			if final == 'h' {
				f.keyboard.notePrompt()
			}
		case 1049:
			f.keyboard.switchScreen(final == 'h')
			if final == 'h' {
				f.mainStyle = f.style
			} else {
				f.style.pen = f.mainStyle.pen
			}
			fallthrough
		case 1, 6, 7, 12, 25, 47, 1000, 1002, 1003, 1006, 1047, 2026:
			out = append(strconv.AppendInt(append(out, "\x1b[?"...), int64(mode), 10), final)
		}
	}
	return out
}

// appendLink passes a hyperlink, and no other OSC.
func appendLink(out, osc []byte) []byte {
	if !bytes.HasPrefix(osc, []byte("8;")) || len(osc) > maxString || !utf8.Valid(osc) || bytes.ContainsFunc(osc, unicode.IsControl) {
		return out
	}
	return append(append(append(out, escape, ']'), osc...), escape, '\\')
}
