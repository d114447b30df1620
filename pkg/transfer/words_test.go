package transfer

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/pkg/shellword"
)

var awkwardPaths = []string{
	"/plain/a-b_c.txt", "/日本語/é.png", "/a b", "/it's", `/a"b`, `/back\slash`, `/two\\`, `/\'`, "/''", "/$HOME", "/$(id)", "/`id`", "/!!", "/a;b&c|d",
	"/*?[x]{a,b}", "/~#%s=^", "/-n", "/line\nbreak/x", "/\x03\x1b[201~\r\t\x7f/x", "/\xff\xc3/x", "/\uf600/x", "/\u202f PM.png", "/👨‍👩‍👧", "/%s\\n\n'/x",
}

var anyPath = rapid.Custom(func(t *rapid.T) string {
	piece := rapid.OneOf(rapid.SampledFrom(awkwardPaths), rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	return "/" + strings.ReplaceAll(strings.Join(rapid.SliceOfN(piece, 0, 3).Draw(t, "pieces"), ""), "\x00", "") + "x"
})

func TestEveryShellReadsAQuotedPathBack(t *testing.T) {
	paths := slices.Clone(awkwardPaths)
	for seed := range 500 {
		paths = append(paths, anyPath.Example(seed))
	}
	var script strings.Builder
	for _, path := range paths {
		script.WriteString(`printf '%s\000' ` + shellword.Quote(path) + "\n")
	}
	for _, shell := range [][]string{{"bash"}, {"dash"}, {"zsh", "-f"}, {"zsh", "-f", "-o", "rcquotes", "-o", "extendedglob"}, {"fish", "--no-config"}} {
		for _, locale := range []string{"C", "C.UTF-8"} {
			cmd := exec.Command(shell[0], shell[1:]...)
			cmd.Env, cmd.Stdin = []string{"LC_ALL=" + locale, "HOME=" + t.TempDir()}, strings.NewReader(script.String())
			out, err := cmd.Output()
			words := strings.Split(string(out), "\x00")
			if err != nil || len(words) != len(paths)+1 {
				t.Fatalf("%s in %s: %v, and %d words for %d paths", shell, locale, err, len(words)-1, len(paths))
			}
			for i, path := range paths {
				if words[i] != path {
					t.Errorf("%s in %s read %s as %q, want %q", shell, locale, shellword.Quote(path), words[i], path)
				}
			}
		}
	}
}

func TestAPathIsQuotedOnlyAsNeeded(t *testing.T) {
	for path, want := range map[string]string{
		"/home/me/a-1_b.png": "/home/me/a-1_b.png", "/日本語/é": "/日本語/é", "/a b": "'/a b'", "/it's": `'/it'\''s'`, "/a\nb": `"$(printf '/a\012b')"`,
	} {
		if got := shellword.Quote(path); got != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range [][3]string{
		{"a.txt", "-2", "a-2.txt"}, {"a.tar.gz", "-2", "a-2.tar.gz"}, {".env", "-2", ".env-2"}, {"Makefile", "-3", "Makefile-3"},
		{"../../x", "", ".._.._x"}, {"..", "", "file"}, {"", "", "file"}, {"a\nb\x00\u202e.png", "", "a_b__.png"}, {"-rf $x 'y'", "", "-rf $x 'y'"},
		{strings.Repeat("語", 255) + ".pdf", "-2", strings.Repeat("語", 83) + "-2.pdf"},
	} {
		if got := withSuffix(safeName(c[0]), c[1]); got != c[2] {
			t.Errorf("%q with %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func checkWords(t interface{ Fatalf(string, ...any) }, text string) {
	for _, suffix := range []string{"", "-12345678"} {
		name := withSuffix(safeName(text), suffix)
		if path.Dir(path.Join("/d", name)) != "/d" || len(name) > nameMax || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			t.Fatalf("%q became the name %q", text, name)
		}
	}
	file := "/" + text
	quoted := shellword.Quote(file)
	if !utf8.ValidString(quoted) || strings.ContainsFunc(quoted, unicode.IsControl) {
		t.Fatalf("%q would be typed as %q", file, quoted)
	}
	if meant := readings(" " + quoted + "\r\n"); !strings.ContainsFunc(file, shellword.Untypable) && !slices.Contains(meant, file) {
		t.Fatalf("%s, pasted back, means %q", quoted, meant)
	}
	readings(text)
}

func TestAnyTextMakesASafeNameAndATypablePath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkWords(t, strings.Repeat(anyPath.Draw(t, "text")[1:], rapid.IntRange(1, 40).Draw(t, "times")))
	})
}

func FuzzWords(f *testing.F) {
	for _, seed := range append([]string{"", "..", "`", "“", strings.Repeat(".", 300) + "x" + strings.Repeat("y", 20)}, awkwardPaths...) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkWords(t, text) })
}
