package projection

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/owlmux/owlmux/tmuxctl"
)

// The same bytes, as a pen's parameters, as a program's signal, and as captured rows.
func FuzzPenSignalsAndRows(f *testing.F) {
	for _, seed := range []string{
		"1;38;5;196;48;2;1;2;3;4:3;53;58:2::1:2:3", "9;done", "777;notify;title;body", "99;i=1:p=body:e=1;aGk=", "52;c;aGk=",
		"\x1b[44m a\t日\x0eq\n\x1b]8;id=1;http://a\x1b\\b\t",
	} {
		f.Add(seed, uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, cols uint8) {
		var read, reread pen
		read.apply([]byte(text))
		written := read.appendTo(nil)
		if reread.apply(written[len("\x1b[") : len(written)-1]); reread != read {
			t.Fatalf("the pen %+v was written as %q, which is %+v", read, written, reread)
		}

		var l listener
		l.command([]byte(text))
		for _, signal := range l.heard {
			unfit := strings.ContainsFunc(signal.text, unicode.IsControl) || utf8.RuneCountInString(signal.text) > maxAlertText
			if !utf8.ValidString(signal.text) || signal.kind == Notification && unfit {
				t.Fatalf("the signal %+v is not fit to show", signal)
			}
		}

		snapshot := &tmuxctl.Snapshot{Screen: tmuxctl.Screen{Cols: 1 + int(cols), TabStops: []int{4, 9}}}
		for row := range strings.SplitSeq(text, "\n") {
			snapshot.Visible = append(snapshot.Visible, tmuxctl.Row{Text: row, Wraps: len(row)%2 == 0})
		}
		snapshot.Rows = len(snapshot.Visible)
		painted := paint(nil, readPicture(snapshot), &unreported{}, widthTable{})
		var terminal filter
		terminal.feed(nil, painted, time.Time{})
		if !utf8.Valid(painted) || terminal.style.pen != (pen{}) || terminal.style.link != "" || slices.Contains(painted, '\a') || len(terminal.heard) > 0 {
			t.Fatalf("the rows were painted as %q, which signals or leaves a style", painted)
		}
	})
}
