package browser

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

var seed = flag.Uint64("differential.seed", 1, "the seed of the differential test")

// trial compares the panes of one session after another with tmux's.
type trial struct {
	*Page
	*rand.Rand
	t       *testing.T
	tmux    *rig.Tmux
	session string
	panes   []string
	marks   int
	screens map[string]bool
}

func TestDifferential(t *testing.T) {
	t.Parallel()
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		tmux.NewShell("idle")
		server, _ := rig.NewLocalServer(t, tmux)
		page := SignIn(t, server, Desktop)
		Eval[any](page, `() => {
			window.refreshes = {};
			const send = WebSocket.prototype.send;
			WebSocket.prototype.send = function (data) {
				const frame = typeof data === "string" ? JSON.parse(data) : {};
				if (frame.type === "refresh") refreshes[frame.pane] = (refreshes[frame.pane] ?? 0) + 1;
				send.call(this, data);
			};
		}`)
		for _, part := range []struct {
			name string
			run  func(*trial)
		}{{"random", (*trial).randomOutput}, {"programs", (*trial).programs}, {"columns", (*trial).columns}, {"silent", (*trial).silentChanges}, {"garbage", (*trial).garbage}} {
			t.Run(part.name, func(t *testing.T) {
				tr := &trial{Page: page.In(t), Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, tmux: tmux.In(t), screens: map[string]bool{}}
				part.run(tr)
				t.Logf("%d different screens equalled tmux's, with seed %d", len(tr.screens), *seed)
			})
		}
	})
}

const silentProgram = "stty raw -echo; echo ready; exec cat >/dev/null"

// start makes a session of tiled panes, which no control client has seen.
func (tr *trial) start(cols, rows int, commands ...string) {
	tr.session = fmt.Sprint(filepath.Base(tr.t.Name()), tr.marks)
	tr.marks++
	tr.panes = []string{tr.tmux.NewSession(tr.session, commands[0])}
	tr.resize(cols, rows)
	for _, command := range commands[1:] {
		tr.panes = append(tr.panes, tr.tmux.Run("split-window", "-P", "-F", "#{pane_id}", "-t", tr.panes[0], command, ";", "select-layout", "-t", tr.panes[0], "tiled"))
	}
	for i, command := range commands {
		if command == silentProgram {
			tr.tmux.WaitFor(tr.panes[i], "ready")
		}
	}
}

func (tr *trial) resize(cols, rows int) {
	tr.tmux.Run("resize-window", "-t", tr.panes[0], "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows))
}

func (tr *trial) attach() { tr.OpenSession(tr.session) }

// detach does not click by position, since a program's bell moves the button.
func (tr *trial) detach() {
	Eval[any](tr.Page, `(label) => [...document.querySelectorAll("button")].find((button) => button.ariaLabel === label).click()`, "Close "+tr.session)
	waitEqual(tr.Page, "the number of tabs", 0, func() int { return len(tr.Tabs()) })
}

func (tr *trial) end() {
	tr.detach()
	tr.tmux.Run("kill-session", "-t", "="+tr.session)
}

// print writes output, and waits until tmux has read it.
func (tr *trial) print(pane, output string) {
	tr.marks++
	printTo(tr.t, tr.tmux, pane, fmt.Sprintf("%s\x1b]2;%d\a", output, tr.marks))
	rig.Eventually(tr.t, "tmux has read the output", func() bool { return tr.tmux.Format(pane, "#{pane_title}") == fmt.Sprint(tr.marks) })
}

func (tr *trial) compare(when string) {
	tr.t.Helper()
	for _, pane := range tr.panes {
		tr.screens[waitSameTerminal(tr.Page, tr.tmux, pane, when)] = true
	}
}

// waitAccepted waits until the page has passed a check in each pane. One that it
// fails while equal to tmux would have it redrawn for ever.
func (tr *trial) waitAccepted(when string) {
	tr.t.Helper()
	for _, pane := range tr.panes {
		OnPane[any](tr.Page, pane, `(terminal, element) => {
			element.accepted = false;
			element.listener ??= terminal.parser.registerOscHandler(7770, (data) => {
				const asked = () => refreshes[element.dataset.pane], before = asked();
				if (data.startsWith("check")) queueMicrotask(() => element.accepted = asked() === before ? "yes" : "no");
				return false;
			});
		}`)
		printTo(tr.t, tr.tmux, pane, "\x00")
	}
	for _, pane := range tr.panes {
		asked := time.Now()
		tr.Wait(func() error {
			verdict := OnPane[any](tr.Page, pane, `(_, element) => { const { accepted } = element; element.accepted = false; return accepted }`)
			if verdict == "yes" {
				return nil
			}
			// A snapshot that was on its way takes the place of a check.
			if verdict == "no" || time.Since(asked) > time.Second {
				asked = time.Now()
				printTo(tr.t, tr.tmux, pane, "\x00")
			}
			return fmt.Errorf("%s, the page passes no check of pane %s", when, pane)
		})
	}
}

func (tr *trial) randomOutput() {
	for round := range rig.Either(1, 20) {
		tr.start(40+tr.IntN(80), 12+tr.IntN(30), silentProgram, silentProgram, silentProgram, silentProgram)
		sources := make([]noise, len(tr.panes))
		for i := range sources {
			sources[i] = noise{rand.New(rand.NewPCG(tr.Uint64(), 0)), i == 0}
		}
		for step := range 4 {
			rests := make([]string, len(tr.panes))
			for i, pane := range tr.panes {
				output := sources[i].output(20 + tr.IntN(150))
				cut := tr.IntN(len(output))
				if at := strings.IndexAny(output[cut:], "\x1bé日🦉"); at >= 0 && tr.IntN(2) == 0 {
					// In the middle of a sequence or a character.
					cut += at + 1
				}
				printTo(tr.t, tr.tmux, pane, output[:cut])
				rests[i] = output[cut:]
			}
			switch step {
			case 0:
				tr.attach()
			case 2:
				tr.resize(40+tr.IntN(80), 12+tr.IntN(30))
			case 3:
				tr.detach()
				tr.attach()
			}
			for i, pane := range tr.panes {
				tr.print(pane, rests[i])
			}
			when := fmt.Sprintf("in round %d, step %d", round, step)
			tr.compare(when)
			tr.waitAccepted(when)
		}
		tr.resize(40+tr.IntN(80), 12+tr.IntN(30))
		tr.compare(fmt.Sprintf("after round %d", round))
		tr.end()
	}
}

func (tr *trial) programs() {
	var text strings.Builder
	for n := range 400 {
		fmt.Fprintf(&text, "func line%d() {\t// %s\n\treturn \"%s\"\n}\n", n, pick(tr.Rand, "plain", "日本語", "e\u0301 🦉"), strings.Repeat("long ", tr.IntN(30)))
	}
	rig.Check(tr.t, os.WriteFile(filepath.Join(tr.tmux.Dir, "text.go"), []byte(text.String()), 0o600))
	env := "exec env LC_ALL=C.UTF-8 HOME=" + tr.tmux.Dir + " "
	tr.start(161, 49,
		env+`vim -u NONE -N -n -i NONE -c 'syntax on | set number cursorline laststatus=2 mouse=a hlsearch' text.go`,
		env+"less -N text.go", env+"htop -d 100", env+"vttest")
	keys := [][]string{
		{"C-d", "C-u", "C-e", "G", "g g", "5 j d d", "o n e w Escape", "/ l o n g Enter", "V j j", "Escape", "C-w v", "C-w s", "C-w o", "u", "$", "C-l"},
		{"Space", "b", "j", "k k", "G", "g", "/ r e t u r n Enter", "Right", "Left", "- S Enter Enter"},
		{"Down Down", "Up", "t", "NPage", "PPage", "Right", "Left", "M", "P", "Space"},
	}
	// Cursor movements, screen features, and inserting and deleting.
	menus := []string{"1", "2", "8"}
	if !rig.Qualifying() {
		menus = menus[:1]
	}
	vttest, firstAttach := tr.panes[3], tr.IntN(4)
	for step, atMenu := 0, false; len(menus) > 0 || !atMenu; step++ {
		if step > 200 {
			tr.t.Fatalf("vttest is stuck at:\n%s", tr.tmux.Screen(vttest))
		}
		for i, choices := range keys {
			tr.tmux.Run(append([]string{"send-keys", "-t", tr.panes[i]}, strings.Fields(pick(tr.Rand, choices...))...)...)
		}
		if atMenu {
			tr.tmux.Run("send-keys", "-t", vttest, menus[0])
			menus = menus[1:]
		}
		tr.tmux.Run("send-keys", "-t", vttest, "Enter")
		switch chance := tr.IntN(8); {
		case step < firstAttach:
			continue
		case step == firstAttach:
			tr.attach()
		case chance == 0:
			tr.detach()
			tr.attach()
		case chance == 1:
			tr.resize(161+tr.IntN(20), 49+tr.IntN(8))
		}
		when := fmt.Sprint("at step ", step)
		tr.compare(when)
		if step%4 == 0 {
			tr.waitAccepted(when)
		}
		atMenu = strings.Contains(tr.tmux.Screen(vttest), "Enter choice number")
	}
	asked := Eval[map[string]int](tr.Page, `() => refreshes`)
	tr.t.Logf("snapshots asked for: vim %d, less %d, htop %d, vttest %d", asked[tr.panes[0]], asked[tr.panes[1]], asked[tr.panes[2]], asked[vttest])
	tr.end()
}

// columns requires that what follows a character is in the column where tmux put it, which no capture says.
func (tr *trial) columns() {
	samples := []string{
		"日本語", "한글", "\u1112\u1161\u11ab", "e\u0301\u0323", "कि", "ก็", "a\u00ad", "a\u200b", "\ue0b0", "\u3164", "☰", "🦉", "\U0001fae8", "✌", "⛹",
		"❤\ufe0f", "❤\ufe0e", "1\ufe0f\u20e3", "👍🏽", "🎅🏽", "✌🏽", "🏽👍", "🇺", "🇺🇸", "🇺🇸🇩🇪", "日🇺🇸",
		"👩\u200d💻", "👨\u200d👩\u200d👧", "👨\u200d👩\u200d👧\u200d👦", "🏳\ufe0f\u200d🌈", "👩🏽\u200d💻", "a\t", "日本語\t",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	}
	tr.start(40, len(samples)+1, silentProgram)
	pane := tr.panes[0]
	var want []int
	var table strings.Builder
	for y, sample := range samples {
		tr.print(pane, fmt.Sprintf("\x1b[%dH\x1b[2K%s|", y+1, sample))
		want = append(want, rig.Must(strconv.Atoi(tr.tmux.Format(pane, "#{cursor_x}")))(tr.t)-1)
		table.WriteString(sample + "|\r\n")
	}
	waitColumns := func(when string) {
		tr.compare(when)
		tr.Wait(func() error {
			got := OnPane[[]int](tr.Page, pane, `({ cols, rows, buffer: { active } }) => Array.from({ length: rows }, (_, y) =>
				Array.from({ length: cols }, (_, x) => active.getLine(active.baseY + y).getCell(x).getChars()).indexOf("|"))`)
			for y, sample := range samples {
				if got[y] != want[y] {
					return fmt.Errorf("%s, %+q takes %d columns, and %d in tmux", when, sample, got[y], want[y])
				}
			}
			return nil
		})
	}
	tr.attach()
	waitColumns("in a snapshot")
	tr.print(pane, "\x1bc")
	tr.compare("when cleared")
	tr.print(pane, table.String())
	waitColumns("in live output")
	tr.waitAccepted("after the table")
	tr.end()
}

// silentChanges makes the changes that tmux tells nobody of, alone and hidden among plain text.
func (tr *trial) silentChanges() {
	tr.start(80, 24, silentProgram, silentProgram, silentProgram, silentProgram)
	tr.attach()
	for _, pane := range tr.panes {
		tr.print(pane, numbered(40)+"\x1b[31mred")
	}
	tr.compare("before")
	tr.waitAccepted("before")
	for i, pane := range tr.panes {
		tr.tmux.Run(append([][]string{{"clear-history"}, {"send-keys", "-R"}}[i%2], "-t", pane)...)
		if i >= 2 {
			tr.print(pane, "\r\nplain")
		}
	}
	tr.compare("after")
	tr.end()
}

// garbage requires that random bytes in one pane leave the next one live, and that a reset mends the first.
func (tr *trial) garbage() {
	tr.start(80, 24, silentProgram, silentProgram)
	noisy, bystander := tr.panes[0], tr.panes[1]
	tr.attach()
	random, chunk := rand.NewChaCha8([32]byte{byte(*seed)}), make([]byte, 512<<10)
	for n := range rig.Either(2, 40) {
		rig.Must(random.Read(chunk))(tr.t)
		printTo(tr.t, tr.tmux, noisy, string(chunk))
		tr.print(bystander, fmt.Sprintf("\x1b[32mstill here %d\r\n", n))
		tr.screens[waitSameTerminal(tr.Page, tr.tmux, bystander, "beside garbage")] = true
	}
	tr.print(noisy, "\x1b\\\x1b\\\x1b[?1049l\x1bc\x1b[3Jrecovered")
	tr.compare("after a reset")
	tr.print(noisy, " and live")
	tr.compare("after a reset")
	tr.end()
}
