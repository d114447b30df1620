package tmuxctl

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each kind of text that tmux prints reads back as what it says, or is refused.
func FuzzPrintedValues(f *testing.F) {
	for _, seed := range []string{
		"5e1b,80x24,0,0{40x24,0,0,0,39x24,41,0[39x12,41,0,1,39x11,41,13,2]}", "%4294967295", "$3", "@0", "tmux next-3.7", "3.2a",
		`%output %1 a\015\134`, "%layout-change @1 a,80x24,0,0,3 a,80x24,0,0,3 *", "%window-renamed @4 two words", "%session-window-changed $1 @2",
		"%subscription-changed name $0 @0 0 %0 : value", `/home/a\ b/\\$x\012\n`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if layout, err := ParseLayout(text); err == nil {
			if again, err := ParseLayout("0000," + printLayout(layout)); err != nil || !reflect.DeepEqual(again, layout) {
				t.Fatalf("the layout %+v became %+v, %v", layout, again, err)
			}
		}
		var pane PaneID
		if pane.UnmarshalText([]byte(text)) == nil && strings.TrimLeft(text, "%0") != strings.TrimLeft(pane.String(), "%0") {
			t.Fatalf("%q became the pane %s", text, pane)
		}
		if (Dialect{Version: text}).AtLeast(3, 3) && !Supports(text) {
			t.Fatalf("%q is both new and too old", text)
		}
		if other, unknown := parseNotification([]byte(text)).(Other); unknown && other.Line != text {
			t.Fatalf("the unknown line %q became %q", text, other.Line)
		}
		escaped := strings.Trim(Quote(text), `"`)
		if output, _ := parseNotification([]byte("%output %7 " + escaped)).(Output); output.Pane != 7 || string(output.Data) != text {
			t.Fatalf("the output %q became %q", text, output.Data)
		}
		if got := unquotePrinted(escaped); got != text || len(unquotePrinted(text)) > len(text) {
			t.Fatalf("the directory %q became %q", text, got)
		}
	})
}

func printLayout(l Layout) string {
	cell := fmt.Sprintf("%dx%d,%d,%d", l.Cols, l.Rows, l.X, l.Y)
	if l.Split == Leaf {
		return fmt.Sprintf("%s,%d", cell, l.Pane)
	}
	var children []string
	for _, child := range l.Children {
		children = append(children, printLayout(child))
	}
	return fmt.Sprintf(map[Split]string{LeftRight: "%s{%s}", TopBottom: "%s[%s]"}[l.Split], cell, strings.Join(children, ","))
}

// sampleOf is a record of a T in which every field is given.
func sampleOf[T any, P record[T]]() string {
	var fields []string
	for _, c := range P(new(T)).columns() {
		samples := []string{"1", "$1", "@1", "%1"}
		fields = append(fields, samples[slices.IndexFunc(samples, func(s string) bool { return parseField(s, c.into) == nil })])
	}
	return recordTag + strings.Join(fields, "\t")
}

// stepEnd stands for a script's marker.
const stepEnd = "\n--\n"

func resultOf[T any](command Command[T], stdout string) (T, bool) {
	script, _ := command.Script()
	result, err := script.Result([]byte(strings.ReplaceAll(stdout, stepEnd, "\n"+script.marker+"\n")))
	return result, err == nil
}

var recordLine = regexp.MustCompile("(?m)^" + recordTag)

// Whatever a Machine prints, a reply is refused or holds together, and has no more than was printed.
func FuzzReplies(f *testing.F) {
	server, now := sampleOf[Server](), sampleOf[clock]()
	for _, steps := range [][]string{
		{server, now, sampleOf[Placed](), sampleOf[Attached]()},
		{server, sampleOf[Session](), "a hook"},
		{sampleOf[Window](), sampleOf[Pane](), sampleOf[Attached](), sampleOf[Session](), sampleOf[ownClient]()},
		{"old\nrow", "main", `\033[`, sampleOf[Screen](), sampleOf[Dialect](), "oldrow", "main"},
		{sampleOf[Vitals](), now, "a\nb\nc", "abc", "main"},
		{sampleOf[origin](), "a\nhook", "a\nhook"},
		{"a\nb\nc", sampleOf[extent]()},
		{sampleOf[Session](), server},
		{sampleOf[Session]()},
		{"語 |é  |"},
	} {
		f.Add(strings.Join(steps, stepEnd) + stepEnd)
	}
	f.Fuzz(func(t *testing.T, stdout string) {
		records, lines := len(recordLine.FindAllString(stdout, -1)), strings.Count(stdout, "\n")
		require := func(what string, decoded, holds bool) {
			if decoded && !holds {
				t.Fatalf("%s does not hold together", what)
			}
		}
		census, ok := resultOf(TakeCensus(), stdout)
		require("a census", ok, 2+len(census.Panes)+len(census.Clients) <= records)
		_, _ = resultOf(CaptureScreens(census.Panes), strings.Repeat("row"+stepEnd, len(census.Panes)))
		survey, ok := resultOf(Survey(), stdout)
		require("a survey", ok, 1+len(survey.Sessions)+len(survey.Clients) <= records)
		session, ok := resultOf(Describe(1), stdout)
		require("a session", ok, 2+len(session.Windows)+len(session.Panes)+len(session.Clients) <= records)
		snapshot, ok := resultOf(Capture(Target{}, 5), stdout)
		require("a snapshot", ok, snapshot.Rows > 0 && len(snapshot.Visible) == snapshot.Rows && (snapshot.Alternate || snapshot.Hidden == nil))
		tail, ok := resultOf(ReadTail(PaneID(1), 5), stdout)
		require("a tail", ok, len(tail.Rows)+len(tail.Lines)+len(tail.Hidden) <= lines)
		span, ok := resultOf(CaptureLines(Target{}, Span{Rows: 5}, true), stdout)
		require("a span", ok, len(span.Text) <= lines)
		text, ok := resultOf(CaptureText(Target{}, 5), stdout)
		require("a text", ok, len(text) <= lines)
		_, ok = resultOf(NewSession("s", 80, 24, Program{}), stdout)
		require("a new session", ok, records >= 2)
		located, ok := resultOf(Locate(1), stdout)
		require("a located pane", ok, located.Pane == 1)
		widths, ok := resultOf(Widths([]rune("語é")), stdout)
		for _, width := range widths {
			require("a width", ok, 0 <= width && width <= 3)
		}
	})
}
