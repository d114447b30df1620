package projection

import (
	"bytes"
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
	// maxString bounds a link or a notification, and maxLongString what can hold a copy in base64.
	maxString     = 4096
	maxLongString = MaxClipboard * 3 / 2
	// maxNesting is how many of tmux's passthrough wrappers are opened.
	maxNesting = 3
	// stringTimeout is when tmux gives up on an unterminated string.
	stringTimeout = 5 * time.Second
)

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
