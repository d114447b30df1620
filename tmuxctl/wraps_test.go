package tmuxctl

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Lines are cut into rows, which are then padded as one version or another does.
func TestFindWraps(t *testing.T) {
	const cols = 4
	rapid.Check(t, func(t *rapid.T) {
		padRows := rapid.Bool().Draw(t, "padRows")
		padLines := padRows && rapid.Bool().Draw(t, "padLines")
		var texts, lines []string
		var want []bool
		for _, line := range rapid.SliceOf(rapid.StringMatching(`( {0,6}[ab][ab ]{0,12})?`)).Draw(t, "lines") {
			rest := line
			for ; len(rest) > cols; rest = rest[cols:] {
				texts, want = append(texts, "\x1b[1m"+rest[:cols]), append(want, true)
			}
			padding := ""
			if padRows && rest != "" {
				padding = strings.Repeat(" ", cols-len(rest))
			}
			if padLines {
				line += padding
			}
			texts, want, lines = append(texts, rest+padding), append(want, false), append(lines, line)
		}
		if got := findWraps(texts, lines, cols); !slices.EqualFunc(got, want, func(r Row, wraps bool) bool { return r.Wraps == wraps }) {
			t.Fatalf("%q became %+v", lines, got)
		}
	})
}

func FuzzFindWraps(f *testing.F) {
	f.Add("abc \n日\n\x1b[1m", "abc日\n")
	f.Fuzz(func(t *testing.T, rows, lines string) {
		texts := strings.Split(rows, "\n")
		for y, row := range findWraps(texts, strings.Split(lines, "\n"), 4) {
			if strings.TrimRight(row.Text, " ") != strings.TrimRight(texts[y], " ") {
				t.Fatalf("%q became %q", texts[y], row.Text)
			}
		}
	})
}
