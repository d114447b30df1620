package projection

import (
	"bytes"
	"slices"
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

	// tmux drops a control sequence with more bytes of parameters, or more parameters, than this.
	maxParams     = 63
	maxParamCount = 23
	insertMode    = 4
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
	inDCSHeader
	inDCS // ended only by ST
	inDCSEscape
)

// filter turns a pane's raw output into what a second terminal may safely
// repeat. It splits the stream where tmux does and passes only what tmux draws,
// so no query is answered twice and no title is printed as text. It passes only
// whole characters and sequences, so a snapshot can come between any two calls.
//
// On the way it remembers what tmux cannot report.
type filter struct {
	state  filterState
	held   []byte    // the unfinished character, or the sequence after its introducer
	since  time.Time // when the open string began
	joined bool      // a snapshot has said where in the stream it is

	unreported
	listener
	nesting int

	// intricate says that output came which a terminal may show otherwise than tmux. Its reader clears it, and lineFeeds.
	intricate bool
	lineFeeds int
	// witness is the last character written, witnessAbove rows up, unless more than blanks followed. Its cell shows the style.
	witness      rune
	witnessAbove int
	styleChecked bool
}

// unreported is the part of a terminal's state that a snapshot lacks.
type unreported struct {
	style, saved, mainStyle style
	designatedG1            bool
	cursorShape             int
	keyboard                keyboard
}

// timedOut reports whether tmux has given up on a string that is still open here.
func (f *filter) timedOut(now time.Time) bool {
	return f.state >= inOSC && now.Sub(f.since) > stringTimeout
}

// align takes the unfinished sequence from a snapshot. That cannot include half a character.
func (f *filter) align(pending []byte, now time.Time) {
	// After it has given up on a string, tmux goes on reporting it. So only the first word counts.
	first := !f.joined
	if f.joined = true; f.timedOut(now) && !first {
		f.distrustStyle()
		f.enter(inGround)
	} else if first && len(pending) > 0 || f.state != inGround && len(pending) == 0 {
		f.enter(inGround)
		// Whatever in it was finished has been heard already.
		before := f.listener
		f.feed(nil, pending, now)
		f.listener = before
	}
}

// forget keeps only what output that was never seen is unlikely to have changed.
func (f *filter) forget() {
	*f = filter{unreported: unreported{keyboard: f.keyboard, cursorShape: f.cursorShape}}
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
			if out, data = f.print(out, data[:n]), data[n:]; len(data) == 0 {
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

// print passes whole characters, CR and LF.
func (f *filter) print(out, text []byte) []byte {
	lineFeeds := bytes.Count(text, []byte{'\n'})
	f.lineFeeds += lineFeeds
	// Terminals disagree on a line feed from past the last column.
	f.intricate = f.intricate || lineFeeds > bytes.Count(text, []byte("\r\n")) || bytes.ContainsFunc(text, isDisputed)

	written := bytes.TrimRight(text, " \r\n")
	if len(written) > 0 {
		f.witness, _ = utf8.DecodeLastRune(written)
		f.witnessAbove = 0
	}
	f.witnessAbove += bytes.Count(text[len(written):], []byte{'\n'})
	if f.style.drawing() {
		text = bytes.Map(drawn, text)
	}
	return append(out, text...)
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
			out = f.finishOSC(out)
		}
		f.dropHalfCharacter()
		f.enter(choose(c == escape, inEscape, inGround))
	case f.state == inString:
	case f.state == inDCSHeader:
		if c == ':' {
			f.state = inString
		} else if '@' <= c && c < del {
			// This may be a sixel image, which moves the cursor.
			f.intricate = f.intricate || c == 'q'
			f.state, f.held = inDCS, append(f.held, c)
		}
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

// dropHalfCharacter notes what some versions of tmux draw as U+FFFD.
func (f *filter) dropHalfCharacter() {
	if f.state == inGround && len(f.held) > 0 {
		f.held = f.held[:0]
		f.noteIntricate()
	}
}

// text drops invalid UTF-8, and the C1 controls, which xterm.js obeys and tmux does not.
func (f *filter) text(out []byte, c byte) []byte {
	if utf8.RuneStart(c) {
		f.dropHalfCharacter()
	}
	if f.held = append(f.held, c); !utf8.FullRune(f.held) {
		return out
	}
	if plainPrefix(f.held) > 0 {
		out, f.held = f.print(out, f.held), f.held[:0]
	}
	f.dropHalfCharacter()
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
