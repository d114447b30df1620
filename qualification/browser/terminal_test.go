package browser

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// awkward is text of about this many bytes, with all that tmux or a shell could take for syntax.
func awkward(size int) string {
	const line = "echo $HOME; #{pid} \t'it' \"\\;\" ~ %1 🦉 日本語\n"
	return strings.Repeat(line, size/len(line))
}

func pressNamed(p *Page, key string, modifiers kb.Modifier) {
	p.t.Helper()
	p.Press([]rune(key)[0], modifiers)
}

func TestThePaneAsATerminal(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("other")
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Desktop)

	// watch opens a recorder as an observer. reads requires what its program has read since the last call.
	watch := func(t *testing.T, name, prelude string) (p *Page, pane string, reads func(string)) {
		t.Helper()
		pane, received := tmux.NewRecorder(name, prelude)
		p = openUntilDone(t, page, name)
		p.WaitScreen(tmux, pane, "recording")
		seen := 0
		return p, pane, func(want string) {
			t.Helper()
			rig.WaitReceived(t, func() string { return received()[seen:] }, want)
			seen += len(want)
		}
	}
	write := func(t *testing.T, name, prelude string) (*Page, string, func(string)) {
		t.Helper()
		p, pane, reads := watch(t, name, prelude)
		p.TakeControl()
		waitFitted(p, tmux, pane)
		return p, pane, reads
	}
	show := func(t *testing.T, p *Page, pane, output, text string) {
		t.Helper()
		printTo(t, tmux, pane, output+text)
		p.WaitScreen(tmux, pane, text)
	}

	t.Run("keys", func(t *testing.T) {
		p, pane, reads := write(t, "keys", "")
		for _, c := range []struct {
			key       string
			modifiers kb.Modifier
			want      string
		}{
			{"b", kb.ModifierAlt, "\x1bb"}, {".", kb.ModifierAlt, "\x1b."}, {"\n", kb.ModifierAlt, "\x1b\r"}, {kb.Backspace, kb.ModifierAlt, "\x1b\x7f"},
			{kb.F1, 0, "\x1bOP"}, {kb.F5, 0, "\x1b[15~"}, {kb.F12, kb.ModifierShift, "\x1b[24;2~"}, {kb.ArrowLeft, kb.ModifierCtrl, "\x1b[1;5D"},
			{kb.Home, 0, "\x1b[1~"}, {kb.End, 0, "\x1b[4~"}, {kb.PageUp, 0, "\x1b[5~"}, {kb.PageUp, kb.ModifierAlt, "\x1b[5;3~"},
			{" ", kb.ModifierCtrl, "\x00"}, {"/", kb.ModifierCtrl, "\x1f"}, {"v", kb.ModifierCtrl, "\x16"}, {"f", kb.ModifierCtrl, "\x06"},
			{"\t", kb.ModifierShift, "\x1b[Z"}, {"\n", kb.ModifierShift, "\r"}, {"\n", kb.ModifierCtrl, "\r"},
		} {
			pressNamed(p, c.key, c.modifiers)
			reads(c.want)
		}
		show(t, p, pane, "\x1b[>1u", "asked")
		p.Press('\n', kb.ModifierShift)
		p.Press('\n', kb.ModifierCtrl)
		p.Press(',', kb.ModifierCtrl)
		p.Type("\n")
		reads("\x1b[13;2u\x1b[13;5u\x1b[44;5u\r")

		for _, text := range []string{"に", "にほん", "日本"} {
			end := int64(len([]rune(text)))
			Call(p, input.ImeSetComposition, input.ImeSetCompositionParams{Text: text, SelectionStart: end, SelectionEnd: end})
		}
		p.Insert("日本")
		reads("日本")

		p.Click("Settings")
		p.ClickOn("checkbox", "Screen reader mode")
		p.Click("Done")
		waitEqual(p, "what a screen reader gets", true, func() bool {
			return OnPane[bool](p, pane, `(_, element) => !!element.querySelector("[role=list]")?.textContent.includes("asked")`)
		})
		p.ClickCell(pane, 0, 5)
		p.Press('\t', kb.ModifierShift)
		p.Type("a\n")
		reads("\x1b[Za\r")
		p.Click("Settings")
		p.ClickOn("checkbox", "Screen reader mode")
		p.Click("Done")
	})

	t.Run("paste", func(t *testing.T) {
		p, _, reads := write(t, "paste", "")
		for _, size := range []int{20_000, 1_000_000} {
			p.Paste(awkward(size))
			reads(strings.ReplaceAll(awkward(size), "\n", "\r"))
		}
		p.Paste("again")
		pressNamed(p, kb.Insert, kb.ModifierShift)
		reads("againagain")
		for text, refusal := range map[string]string{`"a\0b"`: "Not sent: the text holds a NUL", `"é".repeat((2 << 20) + 1)`: "the limit is 4 MiB"} {
			Eval[chromedp.Void](p, `() => {
				const clipboardData = new DataTransfer();
				clipboardData.setData("text/plain", `+text+`);
				document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
			}`)
			p.WaitText(refusal)
		}
		p.Type(".")
		reads(".")
	})

	t.Run("mouse", func(t *testing.T) {
		p, pane, reads := watch(t, "mouse", strings.Repeat(`\n`, 100)+`\033[?1049h\033[H\033[?1003h\033[?1006h`)
		p.Hover(p.CellAt(pane, 3, 3))
		wheelRows(p, pane, -1, 0)
		waitLive(p, false)
		p.Click("Back to live")
		p.SelectCells(pane, 0, 0, 0, 6, 0)
		p.Press('C', kb.ModifierCtrl)
		waitEqual(p, "what an observer selected", "record", p.Clipboard)
		p.TakeControl()
		waitFitted(p, tmux, pane)

		p.SelectCells(pane, kb.ModifierShift, 2, 0, 9, 0)
		p.Hover(p.CellAt(pane, 20, 3))
		p.Press('C', kb.ModifierCtrl)
		waitEqual(p, "what Shift+drag selected", "cording", p.Clipboard)
		show(t, p, pane, "\x1b[?1002h", " drag")
		p.MouseDown(0, p.CellAt(pane, 1, 1), p.CellAt(pane, 5, 2))()
		wheelRows(p, pane, -6, 0)
		reads("\x1b[<0;2;2M\x1b[<32;6;3M\x1b[<0;6;3m\x1b[<64;3;3M")

		show(t, p, pane, "\x1b[?1006l", " legacy")
		p.ClickCell(pane, 120, 0)
		wheelRows(p, pane, 6, 0)
		reads("\x1b[M \x99!\x1b[M#\x99!\x1b[Ma##")

		show(t, p, pane, "\x1b[?1002l\x1b[?1h", " arrows")
		wheelRows(p, pane, -2, 0)
		reads("\x1bOA\x1bOA")
		show(t, p, pane, "\x1b[?1049l", "shell")
		wheelRows(p, pane, -2, 0)
		waitLive(p, false)
		p.ClickCell(pane, 0, 0)
		p.Type(kb.ArrowLeft + ".")
		reads("\x1bOD.")
	})

	t.Run("copy and links", func(t *testing.T) {
		p, pane, _ := watch(t, "links", "")
		tmux.Run("resize-window", "-t", pane, "-x", "80", "-y", "24", ";", "split-window", "-h", "-d", "-t", pane, "echo neighbour; cat")
		other := tmux.Format(pane, "#{window_id}") + ".1"
		p.WaitScreen(tmux, tmux.Format(other, "#{pane_id}"), "neighbour")
		long := "https://example.test/" + strings.Repeat("long/", 8) + "end"
		show(t, p, pane, "\r\x1b[K"+long+"   \r\n\x1b]8;;https://bank.test@real.test/x\x1b\\bank\x1b]8;;\x1b\\ \x1b]8;;javascript:alert(1)\x1b\\bad\x1b]8;;\x1b\\ ftp://a.test/b", " shown")
		p.SelectCells(pane, 0, 0, 0, 4, 2)
		p.Press('C', kb.ModifierCtrl)
		waitEqual(p, "the clipboard", long+"\nbank", p.Clipboard)

		Eval[chromedp.Void](p, `() => { window.opened = []; window.open = (...how) => opened.push(how.join(" ")); }`)
		click := func(x, y int, modifiers kb.Modifier) {
			p.Hover(p.CellAt(pane, 30, 10))
			p.Hover(p.CellAt(pane, x, y))
			p.MouseDown(modifiers, p.CellAt(pane, x, y))()
		}
		opened := func(want ...string) {
			t.Helper()
			waitEqual(p, "what was opened", strings.Join(want, ""), func() string {
				return Eval[string](p, `() => opened.join("").replaceAll(" _blank noopener,noreferrer", "|")`)
			})
		}
		click(6, 2, kb.ModifierCtrl)
		click(12, 2, kb.ModifierCtrl)
		click(3, 1, 0)
		opened(long + "|")
		p.ClickCell(tmux.Format(other, "#{pane_id}"), 0, 5)
		click(1, 2, 0)
		p.WaitFor("tooltip", "https://real.test/x")
		// Timers fire in order, so a link that the click had opened would be there by then.
		Eval[chromedp.Void](p, `() => new Promise((done) => setTimeout(done, 300))`)
		opened(long + "|")
		click(1, 2, kb.ModifierCtrl)
		opened(long+"|", "https://bank.test@real.test/x|")
	})

	t.Run("inverse text has the background's colour", func(t *testing.T) {
		p, pane, _ := watch(t, "inverse", `\033[7m`)
		waitEqual(p, "its colour being so", true, func() bool {
			return OnPane[bool](p, pane, `(_, element) => getComputedStyle(element.querySelector(".xterm-rows span") ?? element).color ===
				getComputedStyle(element.querySelector(".xterm-scrollable-element")).backgroundColor`)
		})
	})

	t.Run("a program copies", func(t *testing.T) {
		p, pane, reads := watch(t, "osc52", "")
		programCopies := func(text string) {
			show(t, p, pane, "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte(text))+"\a", fmt.Sprintf(" %d", len(text)))
		}
		before := p.Clipboard()
		programCopies("for an observer")
		rig.WantEqual(t, "an observer's clipboard", p.Clipboard(), before)
		p.TakeControl()
		programCopies("yanked 🦉")
		p.WaitText("A program copied 8 characters.")
		rig.WantEqual(t, "the clipboard", p.Clipboard(), "yanked 🦉")
		show(t, p, pane, "\x1b]52;c;?\a", " asked")
		p.Type(".")
		reads(".")

		// As over plain HTTP.
		Eval[chromedp.Void](p, `() => { navigator.clipboard.writeText = undefined; }`)
		programCopies("by a click")
		p.WaitFor("button", "Copy to clipboard")
		p.Audit("a refused copy")
		p.Click("Copy to clipboard")
		waitEqual(p, "the clipboard", "by a click", p.Clipboard)
	})
}

func TestOptionAndCommandOnAMac(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", `\033[?1000h`)
	server, _ := rig.NewLocalServer(t, tmux)
	p := Open(t, "about:blank", Desktop)
	Call(p, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Chrome", Platform: "MacIntel"})
	p.Navigate(server.URL)
	p.EnterKey(server.API.Key)
	p.OpenSession("work")
	p.TakeControl()
	waitFitted(p, tmux, pane)
	optionB := func() {
		Call(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: "keyDown", Key: "∫", Code: "KeyB", Text: "∫", WindowsVirtualKeyCode: 'B', Modifiers: int64(kb.ModifierAlt),
		})
	}

	optionB()
	p.Click("Settings")
	p.ClickOn("checkbox", "Option is Meta")
	p.Click("Done")
	p.SelectCells(pane, kb.ModifierShift, 0, 0, 6, 0)
	p.Press('c', kb.ModifierMeta)
	waitEqual(p, "the clipboard", "record", p.Clipboard)
	optionB()
	rig.WaitReceived(t, received, "∫\x1bb")
	p.Press('f', kb.ModifierMeta)
	p.WaitFor("textbox", "Search the history")
}

func TestSixteenTabsOfFourPanesAreAllDrawn(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewSession("work", "echo drawn; cat")
	for range 3 {
		tmux.Run("split-window", "-t", "work:", "echo drawn; cat", ";", "select-layout", "-t", "work:", "tiled")
	}
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	waitDrawn := func() {
		t.Helper()
		waitEqual(p, "the panes that are drawn", 4, func() int {
			return Eval[int](p, `() => [...document.querySelectorAll("[data-pane] .xterm-rows")].filter((rows) => rows.innerText.includes("drawn")).length`)
		})
	}
	for range 16 {
		p.OpenSession("work")
		waitDrawn()
	}
	for tab := range 16 {
		Eval[chromedp.Void](p, `(tab) => document.querySelectorAll("[data-tab]")[tab].querySelector("button").click()`, tab)
		p.nextFrame()
		waitDrawn()
	}
}
