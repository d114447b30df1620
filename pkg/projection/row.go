package projection

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/owlmux/owlmux/tmuxctl"
)

// run is text in one style. It holds only printable characters and tabs.
type run struct {
	pen     pen
	link    string
	drawing bool
	text    string
}

// row is a captured row, without the blanks that pad it.
type row struct {
	runs  []run
	wraps bool
}

// rowReader reads what capture-pane prints, where the style carries from each row to the next.
type rowReader struct{ current run }

func (r *rowReader) rows(captured []tmuxctl.Row) []row {
	rows := make([]row, len(captured))
	for y, c := range captured {
		rows[y] = row{r.read(c.Text), c.Wraps}
		if !c.Wraps {
			rows[y].runs = trimBlanks(rows[y].runs, (*pen).marksSpaces)
		}
	}
	return rows
}

func (r *rowReader) read(text string) (runs []run) {
	for text != "" {
		end := strings.IndexFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\t' })
		if end != 0 {
			end = choose(end < 0, len(text), end)
			found := r.current
			if found.text = strings.ToValidUTF8(text[:end], string(utf8.RuneError)); found.drawing {
				found.text = strings.Map(drawn, found.text)
			}
			runs, text = append(runs, found), text[end:]
			continue
		}
		c, size := utf8.DecodeRuneInString(text)
		switch text = text[size:]; c {
		case shiftOut, shiftIn:
			r.current.drawing = c == shiftOut
		case escape:
			text = r.sequence(text)
		}
	}
	return runs
}

// sequence takes the SGR or OSC 8 that text starts with, if any, and returns the rest.
func (r *rowReader) sequence(text string) string {
	if params, isCSI := strings.CutPrefix(text, "["); isCSI {
		after := strings.TrimLeft(params, "0123456789;:")
		if rest, isSGR := strings.CutPrefix(after, "m"); isSGR {
			// tmux prints an overline as if it were a style of underline.
			r.current.pen.apply([]byte(strings.Replace(params[:len(params)-len(after)], "5:3", "53", 1)))
			return rest
		}
	} else if osc, isOSC := strings.CutPrefix(text, "]"); isOSC {
		osc, rest, _ := strings.Cut(osc, "\x1b")
		if link, isLink := parseLink([]byte(osc)); isLink && strings.HasPrefix(rest, `\`) {
			r.current.link = link
			return rest[1:]
		}
	}
	return text
}

// parseLink takes an OSC 8, and returns its parameters and address, or nothing for the end of a link.
func parseLink(osc []byte) (link string, isLink bool) {
	body, isLink := bytes.CutPrefix(osc, []byte("8;"))
	_, address, hasAddress := bytes.Cut(body, []byte{';'})
	if !isLink || !hasAddress || len(osc) > maxString || !utf8.Valid(osc) || bytes.ContainsFunc(osc, unicode.IsControl) {
		return "", false
	}
	return choose(len(address) == 0, "", string(body)), true
}

// trimBlanks drops the blanks at the end, back to the last that shows.
func trimBlanks(runs []run, shows func(*pen) bool) []run {
	for len(runs) > 0 && !shows(&runs[len(runs)-1].pen) {
		last := runs[len(runs)-1]
		runs = runs[: len(runs)-1 : len(runs)-1]
		if last.text = strings.TrimRight(last.text, " \t"); last.text != "" {
			return append(runs, last)
		}
	}
	return runs
}

// runWriter writes runs, with a sequence wherever the style changes.
type runWriter struct {
	out  []byte
	pen  pen
	link string
}

func (w *runWriter) use(r run) {
	if start := len(w.out); r.pen != w.pen {
		if w.out = r.pen.appendTo(w.out); w.pen == (pen{}) {
			// There is nothing to reset.
			w.out = slices.Delete(w.out, start+len("\x1b["), start+len("\x1b[;"))
		}
	}
	if r.link != w.link {
		w.out = appendLink(w.out, r.link)
	}
	w.pen, w.link = r.pen, r.link
}

func (w *runWriter) write(r run) {
	w.use(r)
	w.out = append(w.out, r.text...)
}

// picture is a snapshot with its rows read.
type picture struct {
	*tmuxctl.Snapshot
	history, visible, hidden []row
	// screenOnly says that history and hidden were left out, and need not be empty in tmux.
	screenOnly bool
}

func readPicture(s *tmuxctl.Snapshot) *picture {
	var main, hidden rowReader
	return &picture{Snapshot: s, history: main.rows(s.History), visible: main.rows(s.Visible), hidden: hidden.rows(s.Hidden)}
}
