package projection

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSelfContained(t *testing.T) {
	const link, noLink = "\x1b]8;id=1;http://a/\x1b\\", "\x1b]8;;\x1b\\"
	for captured, want := range map[string]string{
		"padded   \n\n\ttab\t":            "padded\n\n\ttab",
		"\x1b[31mred\nstill\x1b[39m no":   "\x1b[31mred\x1b[m\n\x1b[31mstill\x1b[m no",
		"\x1b[44m bar  \x1b[49m   \nnext": "\x1b[44m bar  \x1b[m\nnext",
		"\x0elqk\nx\x0f x":                "┌─┐\n│ x",
		link + "a\nb" + noLink + "  ":     link + "a" + noLink + "\n" + link + "b" + noLink,
		"\x1b[6n\a\u009b\xff":             "[6n\ufffd",
	} {
		if got := SelfContained(strings.Split(captured, "\n")); got != want {
			t.Errorf("%q became %q, not %q", captured, got, want)
		}
	}
}

var (
	styling = regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;[^\x1b]*\x1b\\`)
	control = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f-\x{9f}]`)
)

// checkSelfContained requires lines that are harmless, and mean the same alone as together.
func checkSelfContained(t interface{ Fatalf(string, ...any) }, captured string) {
	in := strings.Split(captured, "\n")
	out := strings.Split(SelfContained(in), "\n")
	if len(out) != len(in) {
		t.Fatalf("%d lines became %d", len(in), len(out))
	}
	for _, line := range out {
		if !utf8.ValidString(line) || control.MatchString(styling.ReplaceAllString(line, "")) {
			t.Fatalf("%q is more than styled text", line)
		}
		if again := SelfContained([]string{line, "x"}); !strings.HasSuffix(again, "\nx") {
			t.Fatalf("%q leaves a style behind: %q", line, again)
		}
	}
}

func TestSelfContainedLinesStandAlone(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"q", " ", "\t", "\n", "日", "\x0e", "\x0f", "\x1b", "[", "m", "\xff", "\x1b[1;38;5;9m", "\x1b[7m", "\x1b[0m",
		"\x1b]8;;http://a\x1b\\", "\x1b]8;;\x1b\\", "\x1b]52;c;", "\x1b[c"})
	rapid.Check(t, func(t *rapid.T) { checkSelfContained(t, strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")) })
}

func FuzzSelfContained(f *testing.F) {
	f.Add("\x1b[44m a \x0eq\n\x1b]8;;http://a\x1b\\b")
	f.Fuzz(func(t *testing.T, captured string) { checkSelfContained(t, captured) })
}
