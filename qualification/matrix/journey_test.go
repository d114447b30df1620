package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

var shells = []string{"bash", "dash", "zsh", "fish"}

// "make test" gives each shell one version, and "make qualify" every version.
func TestTheJourney(t *testing.T) {
	t.Parallel()
	versions := rig.Versions(t)
	for i, version := range versions {
		for j, shell := range shells {
			if !rig.Qualifying() && j%len(versions) != i {
				continue
			}
			t.Run(version.Name+"/"+shell, func(t *testing.T) {
				server := rig.NewServer(t)
				machine := addMachine(server, "box", rig.NewTmuxOf(t, version.Binary), newHome(t, shell))
				machine.Connect()
				(&journey{T: t, Page: browser.SignIn(t, server, browser.Desktop), server: server, machine: machine}).run()
			})
		}
	}
}

// journey is a first day's use in Chromium. Each step is checked against tmux itself.
type journey struct {
	*testing.T
	*browser.Page
	server  *rig.Server
	machine *rig.Machine
}

func (j *journey) run() {
	j.Fill("Session name", "work")
	j.Click("New session")
	j.WaitFor("button", "You have control")
	pid := j.machine.Tmux.PID()
	// This keeps the server once the session is killed.
	j.machine.Tmux.Run("new-session", "-d", "-s", "keeper", "cat")

	for _, step := range []func(){j.typeAndArrange, j.editAcrossAReload, j.readBack, j.upload, j.watchFromAfar, j.killAll} {
		step()
		rig.WantEqual(j, "the tmux server", j.machine.Tmux.PID(), pid)
	}
}

func (j *journey) typeAndArrange() {
	j.waitPrompt()
	j.waitTmux("#{pane_current_command}", filepath.Base(j.machine.Home.Shell))
	j.command("echo 'o'ne é", "one é")

	j.Click("Split right")
	j.waitTmux("#P of #{window_panes} #{pane_at_left}", "1 of 2 0")
	j.waitPrompt()
	j.command("echo 't'wo", "two")
	j.Click("Zoom pane")
	j.waitTmux("#{window_zoomed_flag}", "1")
	j.waitScreen("two")
	j.prefix("z")
	j.waitTmux("#{window_zoomed_flag}", "0")

	width := j.format("#{window_width}")
	j.Resize(browser.Device{Width: 1200, Height: 800})
	j.waitTmux("#{e|<:#{window_width},"+width+"}", "1")
	j.prefix(kb.ArrowLeft)
	j.waitTmux("#P", "0")
	j.waitScreen("one é")
	j.prefix(`"`)
	j.waitTmux("#P of #{window_panes}", "1 of 3")

	j.Click("New window")
	j.waitTmux("#I", "1")
	j.choose("Rename window…")
	j.Fill("Name", "my notes")
	j.Click("Rename")
	j.waitTmux("#W", "my notes")
	for _, step := range [][2]string{{"p", "0"}, {"n", "1"}, {"c", "2"}, {"1", "1"}} {
		j.prefix(step[0])
		j.waitTmux("#I", step[1])
	}
	j.WaitFor("button", "1 my notes")
}

func (j *journey) editAcrossAReload() {
	const pasted = "a; $b #{pid}\n\t🦉 日本語\n"
	j.waitPrompt()
	j.command("vim -u NONE -i NONE -N -n --cmd 'set mouse=a ttymouse=sgr' notes.txt", `"notes.txt" [New`)
	j.Type("iOwls hunt\n")
	j.waitScreen("Owls hunt")
	j.Paste(pasted)
	j.waitScreen("日本語")
	j.Type(kb.Escape)
	j.waitScreen("日本語")

	browser.Run(j.Page, chromedp.Reload())
	j.EnterKey(j.server.API.Key)
	j.OpenSession("work")
	j.waitScreen("Owls hunt")
	// The mouse and the cursor keys still work.
	j.TakeControl()
	j.ClickCell(j.pane(), 3, 1)
	j.waitTmux("#{cursor_x},#{cursor_y}", "3,1")
	j.Type(kb.ArrowUp + "A at night" + kb.Escape)
	j.waitScreen("at night")
	j.Type(":wq\n")
	j.waitTmux("#{alternate_on}", "0")
	j.waitScreen("notes.txt")
	rig.WantEqual(j, "what vim saved", j.read("notes.txt"), "Owls hunt at night\n"+pasted+"\n")
}

func (j *journey) readBack() {
	j.command("seq -f 'row %g.' 1500", "row 1500.")
	j.Press([]rune(kb.PageUp)[0], kb.ModifierShift)
	j.WaitFor("button", "Back to live")
	j.Click("Go to the oldest line")
	j.waitInView("row 1.")
	j.Click("Back to live")

	j.choose("Search the history…")
	j.Type("row 700.")
	j.WaitText("1 of 1\n")
	j.waitInView("row 700.")
	j.Click("Back to live")
	j.waitScreen("row 1500.")
	j.waitTmux("#{pane_in_mode}", "0")
}

func (j *journey) upload() {
	file := filepath.Join(rig.TempDir(j), "it's a $file.txt")
	rig.Check(j, os.WriteFile(file, []byte("sent from the desk\n"), 0o600))
	j.Type("clear; cat ")
	j.waitScreen("cat")
	j.Drop(j.CellAt(j.pane(), 5, 5), file)
	j.waitScreen("file.txt")
	j.command("", "sent from the desk")
	rig.WantEqual(j, "the upload", j.read(filepath.Base(file)), "sent from the desk\n")
}

func (j *journey) watchFromAfar() {
	waiting := j.server.StartCLI("pane", "wait", "box", "work", "--pattern", `^built \d+`)
	j.command("echo 'b'uilt 42", "built 42")
	rig.WantEqual(j, "what pane wait printed", strings.TrimSpace(waiting.Succeeds()), "built 42")

	j.Click("Overview")
	j.WaitText("window 1: my notes")
	j.WaitText("built 42")
	browser.Run(j.Page, chromedp.Click(`[data-session="work"]`))
	j.waitScreen("built 42")
}

func (j *journey) killAll() {
	j.choose("Kill window…")
	j.Click("Kill window")
	j.waitTmux("#{W:#I}", "02")
	j.prefix("0")
	j.waitTmux("#I #{window_panes}", "0 3")
	j.prefix("x")
	j.Click("Kill pane")
	j.waitTmux("#{window_panes}", "2")
	j.choose("Kill session…")
	j.Click("Kill session")
	j.WaitText("This session has ended")
	rig.WantEqual(j, "the sessions", j.machine.Tmux.Run("list-sessions", "-F", "#S"), "keeper")
}

func (j *journey) format(format string) string { return j.machine.Tmux.Format("work:", format) }

func (j *journey) pane() string { return j.format("#{pane_id}") }

func (j *journey) read(name string) string {
	return string(rig.Must(os.ReadFile(filepath.Join(j.machine.Home.Dir, name)))(j))
}

func (j *journey) choose(item string) {
	j.Helper()
	j.Click("Session menu")
	j.Click(item)
}

func (j *journey) prefix(key string) {
	j.Helper()
	j.Press('b', kb.ModifierCtrl)
	j.Type(key)
}

func (j *journey) command(line, prints string) {
	j.Helper()
	j.Type(line + "\n")
	j.waitScreen(prints)
}

func (j *journey) waitScreen(text string) {
	j.Helper()
	j.WaitScreen(j.machine.Tmux, j.pane(), text)
}

func (j *journey) waitPrompt() {
	j.Helper()
	j.waitTmux("#{?cursor_x,prompt,}", "prompt")
	j.waitScreen("")
}

func (j *journey) waitTmux(format, want string) {
	j.Helper()
	j.Wait(func() error {
		if got := j.format(format); got != want {
			return fmt.Errorf("tmux's %s is %q, not %q", format, got, want)
		}
		return nil
	})
}

func (j *journey) waitInView(row string) {
	j.Helper()
	j.Wait(func() error {
		rows := browser.OnPane[[]string](j.Page, j.pane(), `({ rows, buffer: { active } }) =>
			Array.from({ length: rows }, (_, y) => active.getLine(active.viewportY + y).translateToString(true).trimEnd())`)
		if !slices.Contains(rows, row) {
			return fmt.Errorf("%q is not among %q", row, rows)
		}
		return nil
	})
}
