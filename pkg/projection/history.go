package projection

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// boxGlyphs are what the line-drawing set shows for ` to ~.
var boxGlyphs = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

var capturedLink = regexp.MustCompile(`^\x1b\]8;[^;\x00-\x1f\x{80}-\x{9f}]*;([^\x00-\x1f\x{80}-\x{9f}]*)\x1b\\`)

// SelfContained rewrites captured lines so that each can be shown alone, and joins them with
// newlines. A line sets its own style and resets it, has no padding, and holds only
// characters, tabs, SGR and OSC 8.
func SelfContained(captured []string) string {
	var w lineWriter
	for i, line := range captured {
		if i > 0 {
			w.out = append(w.out, '\n')
		}
		w.line(line)
	}
	return string(w.out)
}

// lineWriter follows the style, which tmux carries from each line to the next.
type lineWriter struct {
	out     []byte
	pen     pen
	link    string
	shifted bool
}

func (w *lineWriter) line(text string) {
	visible, styled, linked := len(w.out), false, false
	w.resume()
	for changed := true; text != ""; {
		if text[0] == '\x1b' {
			text, changed = w.sequence(text), true
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case r == shiftOut, r == shiftIn:
			w.shifted = r == shiftOut
			continue
		case unicode.IsControl(r) && r != '\t':
			continue
		case w.shifted && '`' <= r && r <= '~':
			r = boxGlyphs[r-'`']
		}
		w.out = utf8.AppendRune(w.out, r)
		if r != ' ' && r != '\t' || w.pen.marksSpaces() {
			visible = len(w.out)
			if changed {
				styled, linked, changed = w.pen != pen{}, w.link != "", false
			}
		}
	}
	w.out = append(w.out[:visible], choose(styled, "\x1b[m", "")+choose(linked, "\x1b]8;;\x1b\\", "")...)
}

func (w *lineWriter) resume() {
	for _, param := range w.pen {
		if param != "" {
			w.out = append(append(append(w.out, "\x1b["...), param...), 'm')
		}
	}
	w.out = append(w.out, w.link...)
}

// sequence passes on the SGR or OSC 8 that text starts with, or else drops the escape. It returns the rest.
func (w *lineWriter) sequence(text string) string {
	if params, isCSI := strings.CutPrefix(text, "\x1b["); isCSI {
		after := strings.TrimLeft(params, "0123456789;:")
		if rest, isSGR := strings.CutPrefix(after, "m"); isSGR {
			w.pen.apply([]byte(params[:len(params)-len(after)]))
			w.out = append(w.out, text[:len(text)-len(rest)]...)
			return rest
		}
	} else if match := capturedLink.FindStringSubmatch(text); match != nil && utf8.ValidString(match[0]) {
		w.link = choose(match[1] == "", "", match[0])
		w.out = append(w.out, match[0]...)
		return text[len(match[0]):]
	}
	return text[1:]
}
