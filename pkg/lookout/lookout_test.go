package lookout_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/pkg/lookout"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// pane keeps rows as tmux does: it wraps, drops a tenth of a full history, and reflows.
type pane struct {
	cols, height, limit int
	rows                []row
}

type row struct {
	text    string
	wrapped bool
}

func (p *pane) print(lines ...string) {
	for _, line := range lines {
		for ; len(line) > p.cols; line = line[p.cols:] {
			p.add(row{line[:p.cols], true})
		}
		p.add(row{line, false})
	}
}

func (p *pane) add(r row) {
	if len(p.rows)-p.height >= p.limit {
		p.rows = p.rows[p.limit/10:]
	}
	p.rows = append(p.rows, r)
}

func join(rows []row) []string {
	var text strings.Builder
	for _, r := range rows {
		if text.WriteString(r.text); !r.wrapped {
			text.WriteByte('\n')
		}
	}
	return strings.Split(text.String(), "\n")
}

func (p *pane) resize(cols int) {
	lines := join(p.rows)
	p.cols, p.rows = cols, nil
	p.print(lines[:len(lines)-1]...)
}

func (p *pane) read(depth int) tmuxctl.Tail {
	history := max(len(p.rows)-p.height, 0)
	rows := slices.Concat(p.rows[max(history-depth, 0):], make([]row, max(p.height-len(p.rows), 0)))
	tail := tmuxctl.Tail{Vitals: tmuxctl.Vitals{Cols: p.cols, Height: p.height, History: history, HistoryLimit: p.limit}, Lines: join(rows)}
	for _, r := range rows {
		tail.Rows = append(tail.Rows, strings.TrimRight(r.text, " "))
	}
	return tail
}

// search returns the line that matches, and the depth that it took.
func (p *pane) search(place *lookout.Place, pattern string) (line string, depth int) {
	for depth = place.Depth(p.read(0).History); ; depth *= 4 {
		if match, done := place.Search(p.read(depth), regexp.MustCompile("(?m)"+pattern)); match != nil {
			return match.Line, depth
		} else if done {
			return "", depth
		}
	}
}

func numbered(from, count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("line %d%s", from+i, strings.Repeat(" ab", (from+i)%9)))
	}
	return lines
}

func TestOnlyWhatIsNewIsFoundAndNoneIsMissed(t *testing.T) {
	rig.SeedProperties()
	rapid.Check(t, func(t *rapid.T) {
		p := &pane{cols: rapid.IntRange(20, 90).Draw(t, "cols"), height: rapid.IntRange(2, 50).Draw(t, "height"), limit: 2000}
		printed := 0
		chatter := func(most int) {
			count := rapid.IntRange(0, most).Draw(t, "lines")
			p.print(numbered(printed, count)...)
			printed += count
		}
		chatter(3000)
		p.print("result old")
		chatter(40)
		place := lookout.End(p.read(lookout.AnchorRows))
		p.print("$ command")
		for range rapid.IntRange(0, 6).Draw(t, "looks") {
			if chatter(400); rapid.IntRange(0, 3).Draw(t, "resize") == 0 {
				p.resize(rapid.IntRange(20, 90).Draw(t, "cols"))
			}
			if line, _ := p.search(&place, "^result"); line != "" {
				t.Fatalf("found %q", line)
			}
		}
		want := "result new" + strings.Repeat(" x", rapid.IntRange(0, 80).Draw(t, "width"))
		p.print(want)
		chatter(400)
		if line, _ := p.search(&place, "^result.*"); line != want {
			t.Fatalf("found %q", line)
		}
	})
}

func TestTheSameRunAgainIsNew(t *testing.T) {
	p := &pane{cols: 80, height: 24, limit: 2000}
	for run := range 60 {
		place := lookout.End(p.read(lookout.AnchorRows))
		p.print("$ make test")
		line, _ := p.search(&place, "PASS")
		rig.WantEqual(t, fmt.Sprint("before run ", run), line, "")
		p.print(append(numbered(0, 70), "PASS")...)
		line, _ = p.search(&place, "PASS")
		rig.WantEqual(t, fmt.Sprint("after run ", run), line, "PASS")
	}
}

func TestAFloodOfOneLineHidesNothing(t *testing.T) {
	p, flood := &pane{cols: 80, height: 24, limit: 2000}, slices.Repeat([]string{"y"}, 700)
	var place lookout.Place
	for range 5 {
		p.print(flood...)
		p.search(&place, "needle")
	}
	p.print(append([]string{"needle"}, flood...)...)
	line, _ := p.search(&place, "needle")
	rig.WantEqual(t, "the match", line, "needle")
}

func TestALongWaitReadsOnlyWhatIsNew(t *testing.T) {
	p := &pane{cols: 80, height: 24, limit: 50_000}
	var place lookout.Place
	p.print(numbered(0, 40_000)...)
	p.search(&place, "never")
	p.print(numbered(40_000, 10)...)
	if _, depth := p.search(&place, "never"); depth > 300 {
		t.Fatalf("it read %d rows", depth)
	}
	p.print(numbered(40_010, 10_000)...)
	p.search(&place, "never")
	p.print(numbered(50_010, 50)...)
	if _, depth := p.search(&place, "never"); depth > 1000 {
		t.Fatalf("once the history was full, it read %d rows", depth)
	}
}

func TestALineThatIsWrittenOver(t *testing.T) {
	for _, c := range []struct{ was, is, pattern, want string }{
		{"Go? ", "Go? y", `Go\? `, ""},
		{"Go? ", "Go? y Go? ", `Go\? $`, "Go? y Go? "},
		{"Building...", "Building...done   ", `^Building\.+done$`, "Building...done"},
		{"State: busy", "State: idle", `State`, "State: idle"},
		{"State: idle", "State: idle", `State`, ""},
	} {
		p := &pane{cols: 80, height: 5, limit: 2000}
		p.print("title", c.was, "footer")
		place := lookout.End(p.read(lookout.AnchorRows))
		p.rows[1].text = c.is
		line, _ := p.search(&place, c.pattern)
		rig.WantEqual(t, fmt.Sprintf("%q after %q", c.is, c.was), line, c.want)
	}
}

// A place comes back from a client, and rows and lines from a Machine, so none can be trusted to agree.
func FuzzSearch(f *testing.F) {
	f.Add(`{"Cols":80,"Row":1,"Old":[[1,2]],"Ending":"YQ=="}`, "a\nb c\nd", "ab c\nd", "b (x)?c", 1, 2, 10)
	f.Add(`{"Cols":80,"Row":4294967295}`, "", "x", "x", 9, -1, 0)
	f.Fuzz(func(t *testing.T, encoded, rows, lines, expression string, history, height, limit int) {
		var place lookout.Place
		pattern, err := regexp.Compile(expression)
		if json.Unmarshal([]byte(encoded), &place) != nil || err != nil {
			return
		}
		tail := tmuxctl.Tail{
			Vitals: tmuxctl.Vitals{Cols: 80, Height: height, History: history, HistoryLimit: limit},
			Rows:   strings.Split(rows, "\n"), Lines: strings.Split(lines, "\n"),
		}
		lookout.End(tail)
		lookout.Digest(tail)
		if match, _ := place.Search(tail, pattern); match != nil && !strings.Contains(match.Line+"\n", match.Text) {
			t.Fatalf("%q is not in %q", match.Text, match.Line)
		}
	})
}
