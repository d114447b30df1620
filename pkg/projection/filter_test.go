package projection

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func filtered(f *filter, text string) string { return string(f.feed(nil, []byte(text), time.Time{})) }

func TestFilter(t *testing.T) {
	const drawn = "plain\r\n\t日本語🦉\x1b[1;38;2;1;2;3m\x1b[2;3H\x1b7\x1bM\x1b[?1049h\x1b[5 q\x1b[4h\x1b]8;;http://a\x1b\\"
	for in, want := range map[string]string{
		drawn: drawn,
		// Questions, which tmux answers.
		"a\x1b[c\x1b[>c\x1b[6n\x1b[?6n\x1b[18t\x1b[>q\x1b[?2004$p\x1b[?u\x1bZ\x1bP$qm\x1b\\\x1b]11;?\a\x1b]52;c;?\ab": "ab",
		"\x1b(0lq0\x1b(Bq\x1b)0q\x0eq\x0fq":       "┌─▮qq─q",
		"\x1b[1m\x1b[4:3;6m\x1b[38;5;999m":        "\x1b[1m\x1b[;1;5;4:3m\x1b[;1;5;4:3m",
		"\x1b]7770;check;0\x1b\\":                 "",
		"\x1bP1\x1b[1mx":                          "\x1b[1mx",
		"\x1bc":                                   "\x1bc\x1b[?45h",
		"a\u009b6nb":                              "a6nb",
		"\x1b[?1;1004;25h":                        "\x1b[?1h\x1b[?25h",
		"a\x1bktitle\x1b\\b\x1b]0;title\ac":       "abc",
		"a\x1bPtmux;\x1b\x1b]52;c;eA\a\x1b\\b":    "ab",
		"\x1b]8;;http://a\a":                      "\x1b]8;;http://a\x1b\\",
		"\x1b[3\n1m":                              "\n\x1b[31m",
		"\x1b[31\x18m":                            "m",
		"a\xff\xe6\x97b\xc2\x1b[c\x9b":            "ab",
		"x\x1b[2147483647b":                       "x\x1b[1000b",
		"\x1b[" + strings.Repeat("1;", 99) + "mx": "x",
	} {
		if got := filtered(&filter{}, in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestFilterRemembersTheStyle(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[1;38;5;196;48;2;1;2;3;4m\x1b[22m": ";4:1;38;5;196;48;2;1;2;3",
		"\x1b[31m\x1b[;7;53;104m":               ";53;7;104",
		"\x1b[32m\x1b7\x1b[0;44m\x1b8":          ";32",
		"\x1b[1m\x1bc":                          "",
		"\x1b[38:2::1:2:3;58:5:9;48;2;1;300;4m": ";1;4:1;38;2;1;2;3;58;5;9",
	} {
		var f filter
		filtered(&f, in)
		if got := string(f.style.pen.appendTo(nil)); got != "\x1b["+want+"m" {
			t.Errorf("%q: got %q", in, got)
		}
	}
}

func TestFilterJoinsAStreamInTheMiddle(t *testing.T) {
	var f filter
	start := time.Time{}
	if !f.startsInsideCharacter([]byte("日")[1:]) {
		t.Error("half a character went unnoticed")
	}
	f.align([]byte("\x1b[3"), start)
	if got := filtered(&f, "1mred\xe6"); got != "\x1b[31mred" {
		t.Errorf("got %q", got)
	}
	f.align(nil, start)
	if got := filtered(&f, "\x97\xa5\x1bPnever ended"); got != "日" {
		t.Errorf("got %q", got)
	}
	if f.timedOut(start.Add(stringTimeout)) || !f.timedOut(start.Add(stringTimeout+1)) {
		t.Error("the string does not time out when tmux's does")
	}
	f.align(nil, start)
	if got := filtered(&f, "back"); got != "back" {
		t.Errorf("got %q", got)
	}
}

var wholeSequence = regexp.MustCompile("\x1b(\\[[0-9:;]*[@-MPSTXZ`bdfghlmrsu]|\\[[0-9:;]* q|\\[\\?[0-9]+[hl]|\\]8;[^\x1b]*\x1b\\\\|[()][0B]|#8|[78c=>DEHM])")

// checkFilter requires that cuts change nothing, and that each piece is whole and asks nothing.
func checkFilter(t rapid.TB, stream []byte, cut int) {
	var whole, pieces filter
	want := whole.feed(nil, stream, time.Time{})
	var got []byte
	for len(stream) > 0 {
		n := min(cut, len(stream))
		piece := pieces.feed(nil, stream[:n], time.Time{})
		rest := wholeSequence.ReplaceAll(piece, nil)
		if !utf8.Valid(piece) || bytes.ContainsFunc(rest, func(r rune) bool { return r == escape || 0x7f <= r && r <= 0x9f }) {
			t.Fatalf("the piece %q is not whole, or not harmless", piece)
		}
		got, stream = append(got, piece...), stream[n:]
	}
	if !bytes.Equal(got, want) || pieces.style != whole.style || len(pieces.held) > maxLongString+1 {
		t.Fatalf("in pieces %q, at once %q", got, want)
	}
}

func TestFilterProperties(t *testing.T) {
	atoms := rapid.SampledFrom([]string{
		"\x1b", "\x1b[", "\x1b]", "\x1b\\", "\x1bP", "8;", "38;5", ";", ":", "?", "1", "6", " ", "$", "(", "0", "m", "n", "c", "h", "q", "k", "t",
		"\a", "\n", "\x18", "\x7f", "é", "日", "\xc2", "\x9b", "\xe6", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		checkFilter(t, []byte(strings.Join(rapid.SliceOfN(atoms, 0, 400).Draw(t, "stream"), "")), rapid.IntRange(1, 7).Draw(t, "cut"))
	})
}

func FuzzFilter(f *testing.F) {
	f.Add([]byte("a\x1b[38;2;1;2;3m日\x1b]8;;u\a\x1bPq\x1b\\\x1b[?1;25h\x1b[6n"), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, cut uint8) { checkFilter(t, stream, 1+int(cut)) })
}
