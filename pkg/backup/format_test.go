package backup

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/qualification/rig"
)

const (
	secret    = "the-secret-of-the-schema-3-fixture"
	twoTables = "OwlMux backup, format 1\n" + `{"tables":[{"name":"a"},{"name":"b"}]}` + "\n"
)

// parseText has so small a buffer that most rows come in parts.
func parseText(text string) (tables []string, err error) {
	_, err = parse(bufio.NewReaderSize(strings.NewReader(text), 64), func(_ Table, rows io.Reader) error {
		all, err := io.ReadAll(rows)
		tables = append(tables, string(all))
		return err
	})
	return tables, err
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want %q", err, phrase)
	}
}

func TestRowsComeBackAsTheyWere(t *testing.T) {
	rig.SeedProperties()
	// COPY doubles a backslash, so a part of a row can look like a table's end.
	row := rapid.StringMatching(`(x{63}|x{127})?(\\\\\.|[.\té]|\\N){0,3}\n`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := strings.Join(rapid.SliceOf(row).Draw(t, "a"), ""), strings.Join(rapid.SliceOf(row).Draw(t, "b"), "")
		text := twoTables + a + tableEnd + b + tableEnd
		if tables, err := parseText(text); err != nil || tables[0] != a || tables[1] != b {
			t.Fatalf("got %q, %v", tables, err)
		}
		if _, err := parseText(text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a part passed for the whole")
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(twoTables + "1\t\\N\n" + tableEnd + tableEnd)
	f.Fuzz(func(t *testing.T, text string) {
		tables, err := parseText(text)
		if rows := strings.Join(append(tables, ""), tableEnd); err == nil && strings.SplitAfterN(text, "\n", 3)[2] != rows {
			t.Fatalf("%q was read as %q", text, tables)
		}
	})
}

func TestForeignContentIsRefused(t *testing.T) {
	const first = "OwlMux backup, format 1\n"
	for text, phrase := range map[string]string{
		"Dear diary\n":                                "not an OwlMux backup",
		"OwlMux backup, format 2\n":                   "from a newer OwlMux",
		first + `{"schema":99,"version":"v9"}` + "\n": "restore it with OwlMux v9",
		first + `{"files":{"../x":""}}` + "\n":        "outside the data directory",
		first + strings.Repeat(" ", 64) + "{}\n":      "damaged",
		first + "{}\nmore":                            "follows the last table",
	} {
		_, err := parseText(text)
		wantError(t, err, phrase)
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	var file bytes.Buffer
	manifest := Manifest{Tables: []Table{{Name: "a"}}}
	rig.Check(t, write(&file, secret, manifest, func(_ Table, rows io.Writer) error {
		_, err := io.WriteString(rows, "1\n2\n")
		return err
	}))
	whole := file.Bytes()
	rig.WantEqual(t, "rows", rig.Must(Open(bytes.NewReader(whole), secret))(t).Rows["a"], 2)
	_, err := Open(bytes.NewReader(whole), secret+"x")
	rig.WantEqual(t, "with another secret", err, ErrWrongSecret)
	_, err = Open(bytes.NewReader(append(bytes.Clone(whole), '\n')), secret)
	wantError(t, err, "damaged")
	for at := 0; at < len(whole); at += rig.Either(41, 1) {
		_, err := Open(bytes.NewReader(whole[:at]), secret)
		wantError(t, err, "cut short")
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1
		if _, err := Open(bytes.NewReader(flipped), secret); err == nil {
			t.Fatalf("a change of byte %d went unnoticed", at)
		}
	}

	file.Reset()
	wantError(t, write(&file, secret, manifest, func(Table, io.Writer) error { return errors.New("gone") }), "gone")
	_, err = Open(bytes.NewReader(file.Bytes()), secret)
	wantError(t, err, "cut short")
	manifest.Files = map[string][]byte{"huge": make([]byte, maxManifest)}
	wantError(t, write(&file, secret, manifest, nil), "over 4 MiB")
}
