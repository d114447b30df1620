package browser

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// rowsShown is what the user sees of a pane, live or not.
func rowsShown(p *Page, pane string) []string {
	p.t.Helper()
	return OnPane[[]string](p, pane, `({ rows, buffer: { active } }) =>
		Array.from({ length: rows }, (_, y) => active.getLine(active.viewportY + y).translateToString().trimEnd())`)
}

func waitTopRow(p *Page, pane, want string) {
	p.t.Helper()
	waitEqual(p, "the top row", want, func() string { return rowsShown(p, pane)[0] })
}

// wheelRows turns the wheel by just over so many rows.
func wheelRows(p *Page, pane string, rows int, modifiers kb.Modifier) {
	p.t.Helper()
	at := p.CellAt(pane, 2, 2)
	p.Wheel(at, float64(rows)*(p.CellAt(pane, 2, 3).Y-at.Y)*(1+1e-6), modifiers)
}

func waitLive(p *Page, live bool) {
	p.t.Helper()
	waitEqual(p, "being live", live, func() bool { return !p.Has("button", "Back to live") })
}

// delayHistory keeps the page's requests for history from leaving until they are let go. In the page, passOne lets the oldest go.
func delayHistory(p *Page) (letGo func()) {
	p.t.Helper()
	Eval[chromedp.Void](p, `() => {
		const send = fetch, waiting = [];
		window.fetch = (url, options) => {
			if (!url.pathname.endsWith("/history")) return send(url, options);
			return new Promise((answer) => waiting.push(() => { const reply = send(url, options); answer(reply); return reply; }));
		};
		window.passOne = async () => { await waiting.shift()?.(); };
		window.letGo = () => { window.fetch = send; for (const pass of waiting) pass(); };
	}`)
	return func() { Eval[chromedp.Void](p, `() => { letGo(); }`) }
}

func typeWithPrefix(p *Page, keys string) {
	p.t.Helper()
	p.Press('b', kb.ModifierCtrl)
	p.Type(keys)
}

// openUntilDone opens a tab for the length of a subtest.
func openUntilDone(t *testing.T, page *Page, session string) *Page {
	t.Helper()
	p := page.In(t)
	p.OpenSession(session)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the tab shows:\n%s", p.Text())
		}
		p.Click("Close " + session)
	})
	return p
}

func linesFrom(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&text, "line %d\n", n)
	}
	return text.String()
}

// unevenLog has blank lines, repeated ones, wrapped ones, and one that is longer than a first read.
func unevenLog(random *rand.Rand, lines int) string {
	var text strings.Builder
	giant := random.IntN(lines)
	for n := range lines {
		switch kind := random.IntN(10); {
		case n == giant:
			text.WriteString(strings.Repeat("0123456789", 25_000))
		case kind < 3:
			text.WriteString("ok")
		case kind < 8:
			fmt.Fprintf(&text, "step %d %s.", n, strings.Repeat("é-", random.IntN(100)))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func TestHistoryInThePage(t *testing.T) {
	t.Parallel()
	const lines = 12_000
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	tmux.Run("set", "-g", "history-limit", "20000")
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Desktop)
	downloads := page.Downloads()

	// open shows, to an observer, an 80×24 pane that has printed some output and then "end".
	open := func(t *testing.T, name, output string) (p *Page, pane string, received func() string) {
		t.Helper()
		pane, received = tmux.NewRecorder(name, "")
		tmux.Run("resize-window", "-t", pane, "-x", "80", "-y", "24")
		printTo(t, tmux, pane, "\r\x1b[K"+strings.ReplaceAll(output, "\n", "\r\n")+"end")
		tmux.WaitFor(pane, "end")
		p = openUntilDone(t, page, name)
		p.WaitScreen(tmux, pane, "end")
		return p, pane, received
	}
	top := func(n int) string { return "line " + strconv.Itoa(n) }

	t.Run("the wheel reaches all of it, and typing returns", func(t *testing.T) {
		p, pane, received := open(t, "wheel", linesFrom(1, lines))
		letGo := delayHistory(p)
		wheelRows(p, pane, -30, 0)
		waitTopRow(p, pane, top(lines-52))
		letGo()
		for first := lines - 52 - 1500; first > 0; first -= 1500 {
			wheelRows(p, pane, -1500, 0)
			waitTopRow(p, pane, top(first))
		}
		wheelRows(p, pane, -1500, 0)
		waitTopRow(p, pane, top(1))
		p.WaitText("11,977 of 11,977 lines back")
		if held := OnPane[int](p, pane, `({ buffer }) => buffer.active.length`); held > 3000 {
			t.Errorf("the terminal holds %d rows", held)
		}
		p.Press([]rune(kb.PageDown)[0], kb.ModifierShift)
		waitTopRow(p, pane, top(24))
		wheelRows(p, pane, lines, 0)
		waitLive(p, true)

		p.Press([]rune(kb.PageUp)[0], kb.ModifierShift)
		waitTopRow(p, pane, top(lines-45))
		p.WaitFor("button", "Take control")
		rig.WantEqual(t, "tmux's mode", tmux.Format(pane, "#{pane_in_mode}"), "0")
		p.Type("x")
		waitLive(p, true)
		rig.WaitReceived(t, received, "x")
	})

	t.Run("output and snapshots move nothing", func(t *testing.T) {
		p, pane, _ := open(t, "flow", linesFrom(1, lines))
		letGo := delayHistory(p)
		wheelRows(p, pane, -10, 0)
		waitTopRow(p, pane, top(lines-32))
		p.SelectCells(pane, 0, 0, 0, 4, 1)
		// This is more than one read spans, and makes tmux drop its oldest rows.
		printTo(t, tmux, pane, strings.Repeat("\r\nnoise", 9000)+" over")
		tmux.WaitFor(pane, "over")
		tmux.Run("resize-window", "-t", pane, "-x", "70")
		letGo()
		waitEqual(p, "the width", 70, func() int { return OnPane[int](p, pane, `({ cols }) => cols`) })
		waitTopRow(p, pane, top(lines-32))
		wheelRows(p, pane, -5000, 0)
		waitTopRow(p, pane, top(lines-5032))
		p.Click("Go to the oldest line")
		oldest, _, _ := strings.Cut(tmux.Run("capture-pane", "-p", "-S", "-", "-t", pane), "\n")
		waitTopRow(p, pane, oldest)
		p.Press('C', kb.ModifierCtrl)
		waitEqual(p, "the clipboard", top(lines-32)+"\nline", p.Clipboard)
		p.Click("Back to live")
		p.WaitScreen(tmux, pane, "over")
	})

	t.Run("a flood that tmux does not keep", func(t *testing.T) {
		p, pane, _ := open(t, "flood", linesFrom(1, 500))
		letGo := delayHistory(p)
		wheelRows(p, pane, -10, 0)
		waitTopRow(p, pane, top(468))
		printTo(t, tmux, pane, "\r\n"+linesFrom(1000, 24_000)+"over")
		tmux.WaitFor(pane, "over")
		letGo()
		p.WaitText("tmux has dropped the older lines.")
		waitTopRow(p, pane, top(468))
	})

	t.Run("a selection pauses output for a while", func(t *testing.T) {
		p, pane, _ := open(t, "select", linesFrom(1, 100))
		release := p.MouseDown(0, p.CellAt(pane, 40, 1), Point{p.CellAt(pane, 0, 0).X - 2, p.CellAt(pane, 0, 0).Y})
		printTo(t, tmux, pane, "\x1bc"+strings.Repeat("more than is held\r\n", 70_000)+"over")
		p.WaitText("Paused for your selection")
		tmux.WaitFor(pane, "over")
		waitTopRow(p, pane, top(78))
		release()
		p.WaitScreen(tmux, pane, "over")
		p.Press('C', kb.ModifierCtrl)
		waitEqual(p, "the clipboard", "line 78\nline 79", p.Clipboard)
	})

	t.Run("a drag from the screen into the history", func(t *testing.T) {
		p, pane, _ := open(t, "drag", linesFrom(1, 3000))
		release := p.MouseDown(0, p.CellAt(pane, 40, 1), p.CellAt(pane, 20, 0))
		wheelRows(p, pane, -40, 0)
		waitTopRow(p, pane, top(2938))
		release()
		p.WaitText("40 of 2,977 lines back")
		p.MouseDown(kb.ModifierShift, p.CellAt(pane, 40, 0))()
		p.Press('C', kb.ModifierCtrl)
		p.Wait(func() error {
			if got := p.Clipboard(); !strings.HasPrefix(got, "\nline 2939\nline 2940") {
				return fmt.Errorf("the clipboard has %q", got)
			}
			return nil
		})
	})

	wrapped := strings.Repeat("日本語 ", 11) + "a Needle.* in\tthe 🦉 stack " + strings.Repeat("x", 90)
	haystack := "needle.* first\n" + linesFrom(1, 5000) + "\x1b[31m" + wrapped + "\x1b[m\n" + linesFrom(5001, 9000) + "NEEDLE.* last needles\n"
	marked := func(p *Page, kind string) int {
		return Eval[int](p, `(kind) => document.querySelectorAll(".marks ." + kind).length`, kind)
	}

	t.Run("search and save", func(t *testing.T) {
		p, pane, received := open(t, "it's a/log", haystack)
		p.Press('F', kb.ModifierCtrl)
		p.Type("needle.*")
		p.WaitText("1 of 3\n")
		p.Type("\n")
		p.WaitText("2 of 3\n")
		rig.WantEqual(t, "the rows that a match across a wrap marks", marked(p, "current"), 2)
		p.Audit("searching the history")
		p.Click("Older match")
		waitTopRow(p, pane, "needle.* first")
		p.Press('\n', kb.ModifierShift)
		p.WaitText("2 of 3\n")
		p.Fill("Search the history", "Needle")
		p.WaitText("1 of 1\n")
		p.Fill("Search the history", "line 777")
		p.WaitText(" of 11\n")
		p.Fill("Search the history", strings.Repeat("x", 1001))
		p.WaitText("The limit is 1,000 characters")
		p.Fill("Search the history", "absent")
		p.WaitText("No match")
		p.Type(kb.Escape + kb.Escape)
		waitLive(p, true)
		rig.WantEqual(t, "what the program read", received(), "")

		runCommand(p, "Save the history")
		var saved []string
		rig.Eventually(t, "the file is saved", func() bool {
			saved, _ = filepath.Glob(filepath.Join(downloads, "it-s-a-log-pane-"+pane[1:]+"-20*.txt"))
			return len(saved) == 1
		})
		// Only some versions of tmux keep a tab.
		blanks := regexp.MustCompile(`[ \t]+`)
		want := strings.NewReplacer("\x1b[31m", "", "\x1b[m", "").Replace(haystack) + "end\n"
		if got := string(rig.Must(os.ReadFile(saved[0]))(t)); blanks.ReplaceAllString(got, " ") != blanks.ReplaceAllString(want, " ") {
			t.Errorf("the file has %d bytes, not %d: %.100q", len(got), len(want), got)
		}
	})

	t.Run("copy mode, above a full-screen program", func(t *testing.T) {
		p, pane, received := open(t, "keys", haystack+"\x1b[?1049h\x1b[H")
		copies := func(keys, want string) {
			t.Helper()
			typeWithPrefix(p, "["+keys)
			waitEqual(p, "what "+strconv.Quote(keys)+" copied", want, p.Clipboard)
			waitLive(p, true)
		}
		letGo := delayHistory(p)
		typeWithPrefix(p, "[gjv4999j$y")
		letGo()
		waitEqual(p, "a copy of more than the terminal holds", strings.TrimSpace(linesFrom(1, 5000)), p.Clipboard)
		letGo = delayHistory(p)
		typeWithPrefix(p, "[g/line 77\nnVy")
		letGo()
		waitEqual(p, "what keys typed ahead of the history copied", top(770), p.Clipboard)
		copies("0 ll\n", "end")
		copies("?Needle\nbhhv2ly", "語 a")
		copies("?stack\nhhvy", "🦉")
		copies("/needle\nnnNVky", "line 5000\n"+strings.ReplaceAll(wrapped, "\t", tabAs(tmux, pane)))

		typeWithPrefix(p, "["+kb.PageUp)
		p.WaitText("22 of ")
		p.Press('u', kb.ModifierCtrl)
		p.WaitText("33 of ")
		p.Press('f', kb.ModifierCtrl)
		p.WaitText("11 of ")
		p.Audit("copy mode")
		p.Type("G" + kb.ArrowUp + "zq")
		waitLive(p, true)
		p.WaitFor("button", "Take control")
		p.Type(".")
		rig.WaitReceived(t, received, ".")
	})

	t.Run("nothing to read does not pause the pane", func(t *testing.T) {
		p, pane, _ := open(t, "short", "")
		letGo := delayHistory(p)
		wheelRows(p, pane, -3, 0)
		waitLive(p, false)
		letGo()
		waitLive(p, true)
	})

	for seed := range rig.Rounds(1) {
		t.Run(fmt.Sprint("parts fit together with seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			text := unevenLog(random, 4000)
			p, pane, _ := open(t, fmt.Sprint("seed", seed), text)
			letGo := delayHistory(p)
			typeWithPrefix(p, "[Vgy")
			// Each read finds that output and a new width have moved the rows.
			for reads := range 4 {
				printTo(t, tmux, pane, strings.Repeat("\r\nnoise", random.IntN(1500))+fmt.Sprint(" round ", reads))
				tmux.WaitFor(pane, fmt.Sprint("round ", reads))
				tmux.Run("resize-window", "-t", pane, "-x", strconv.Itoa(70+random.IntN(60)))
				Eval[chromedp.Void](p, `() => passOne()`)
			}
			letGo()
			waitLive(p, true)
			got, want := strings.Split(p.Clipboard(), "\n"), strings.Split(text+"end", "\n")
			for back := 1; back <= len(want); back++ {
				if back > len(got) || got[len(got)-back] != want[len(want)-back] {
					t.Fatalf("of %d lines, %d were copied, and the one %d back is not %.80q", len(want), len(got), back, want[len(want)-back])
				}
			}
			rig.WantEqual(t, "the lines copied", len(got), len(want))
		})
	}

	t.Run("detached", func(t *testing.T) {
		p, pane, _ := open(t, "gone", linesFrom(1, 1000))
		tmux.Run("kill-session", "-t", "gone")
		p.WaitText("Detached")
		wheelRows(p, pane, -100, 0)
		waitTopRow(p, pane, top(878))
		p.SelectCells(pane, 0, 0, 0, 20, 0)
		p.Press('c', kb.ModifierCtrl)
		waitEqual(p, "the clipboard", top(878), p.Clipboard)
	})
}

// tabAs is what this tmux has made of the one tab in a pane.
func tabAs(tmux *rig.Tmux, pane string) string {
	return regexp.MustCompile(`\* in(\s+)the`).FindStringSubmatch(tmux.Run("capture-pane", "-p", "-J", "-S", "-", "-t", pane))[1]
}
