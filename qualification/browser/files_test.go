package browser

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func randomFile(t testing.TB, path string, size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	rig.Check(t, os.WriteFile(path, content, 0o600))
	return path
}

func sparseFile(t testing.TB, path string, size int64) string {
	rig.Check(t, os.Truncate(randomFile(t, path, 0), size))
	return path
}

func waitCopy(p *Page, original, copied string) {
	p.t.Helper()
	want := rig.Must(os.ReadFile(original))(p.t)
	p.Wait(func() error {
		got, err := os.ReadFile(copied)
		if err == nil && !bytes.Equal(got, want) {
			err = fmt.Errorf("%s differs from %s", copied, original)
		}
		return err
	})
}

func download(p *Page, path string) {
	p.t.Helper()
	runCommand(p, "Download file")
	p.Fill("Path", path)
	p.Type("\n")
}

func TestFilesInThePage(t *testing.T) {
	t.Parallel()
	tmux, server, desktop := rig.NewTmux(t), rig.NewServer(t), rig.TempDir(t)
	pane, typed := tmux.NewRecorder("work", `report.bin\r\n`)
	m := server.AddMachine("box", tmux)
	sshd := rig.NewProxy(t, "tcp", m.SSHDAddr)
	m.Home, m.SSHDAddr = rig.NewHome(t, "dash"), sshd.Addr
	m.Connect()
	page := SignIn(t, server, Desktop)
	page.OpenSession("work")
	page.WaitScreen(tmux, pane, "recording")
	downloads := page.Downloads()

	var seen int
	nextTyped := func(p *Page) (text string) {
		p.t.Helper()
		rig.Eventually(p.t, "a path is typed", func() bool { text = typed()[seen:]; return strings.HasSuffix(text, " ") })
		seen += len(text)
		return text
	}
	parts := func() int { return len(rig.Must(filepath.Glob(filepath.Join(tmux.Dir, "*.part")))(t)) }
	report := randomFile(t, filepath.Join(desktop, "report.bin"), 5<<20+1)

	t.Run("a drop takes control, and types the paths", func(t *testing.T) {
		p := page.In(t)
		p.Drop(Point{X: 700, Y: 20}, report)
		p.WaitText("drop it on a pane")
		p.Drop(p.CellAt(pane, 5, 5), report, desktop)
		p.WaitText("Pack the folder")

		p.Drop(p.CellAt(pane, 5, 5), report, randomFile(t, filepath.Join(desktop, "it's empty"), 0))
		rig.WantEqual(t, "what was typed", nextTyped(p), fmt.Sprintf(`%[1]s/report.bin '%[1]s/it'\''s empty' `, tmux.Dir))
		p.WaitText("Uploaded 2 files")
		waitCopy(p, report, filepath.Join(tmux.Dir, "report.bin"))
	})

	t.Run("a pasted image", func(t *testing.T) {
		p := page.In(t)
		p.allowClipboard()
		copyImage := func(text string) {
			Eval[chromedp.Void](p, `async (text) => {
				const canvas = new OffscreenCanvas(31, 17);
				canvas.getContext("2d");
				const forms = { "image/png": await canvas.convertToBlob(), ...(text && { "text/plain": text }) };
				await navigator.clipboard.write([new ClipboardItem(forms)]);
			}`, text)
		}
		insert := []rune(kb.Insert)[0]
		named := regexp.MustCompile(`^` + m.Home.Dir + `/\.cache/owlmux/uploads/screenshot-\d{4}-\d\d-\d\d-\d{6}(-2)?\.png $`)
		copyImage("")
		for key, modifier := range map[rune]kb.Modifier{'V': kb.ModifierCtrl, insert: kb.ModifierShift} {
			p.Press(key, modifier)
			path := nextTyped(p)
			if !named.MatchString(path) {
				t.Fatalf("%q was typed", path)
			}
			image := rig.Must(png.DecodeConfig(bytes.NewReader(rig.Must(os.ReadFile(strings.TrimSpace(path)))(t))))(t)
			rig.WantEqual(t, "the image's width", image.Width, 31)
		}
		copyImage("cells ")
		p.Press(insert, kb.ModifierShift)
		rig.WantEqual(t, "text that comes with a picture of itself", nextTyped(p), "cells ")
	})

	t.Run("download", func(t *testing.T) {
		p := page.In(t)
		OnPane[any](p, pane, `(terminal) => terminal.selectLines(0, 0)`)
		runCommand(p, "Download file")
		p.WaitFor("textbox", "Path")
		p.Type("\n")
		waitCopy(p, report, filepath.Join(downloads, "report.bin"))

		download(p, "missing")
		p.WaitText("There is no file " + tmux.Dir + "/missing")
		p.Audit("the download dialog")
		p.Fill("Path", ` "it's empty" `)
		p.Type("\n")
		waitCopy(p, filepath.Join(desktop, "it's empty"), filepath.Join(downloads, "it's empty"))
	})

	t.Run("progress and cancel", func(t *testing.T) {
		p := page.In(t)
		for title, begin := range map[string]func(){
			"Uploading big":   func() { p.Drop(p.CellAt(pane, 5, 5), sparseFile(t, filepath.Join(desktop, "big"), 1<<30)) },
			"Downloading big": func() { download(p, sparseFile(t, filepath.Join(desktop, "big"), 1<<30)) },
		} {
			begin()
			p.WaitText("MiB of 1.0 GiB")
			sshd.Hold()
			p.WaitFor("progressbar", title)
			p.Audit(title)
			p.Click("Cancel: " + title)
			sshd.Release()
			waitEqual(p, "a notice is shown", false, func() bool { return strings.Contains(p.Text(), "big") })
		}
		waitEqual(p, "partial files", 0, parts)
	})

	t.Run("past the limit", func(t *testing.T) {
		p := page.In(t)
		p.Drop(p.CellAt(pane, 5, 5), sparseFile(t, filepath.Join(desktop, "huge"), 16<<30+1))
		p.WaitText("the limit is 16 GiB")
		p.Audit("a failed upload")
		p.Click("Dismiss: Could not upload huge")
	})

	t.Run("the picker, on a phone", func(t *testing.T) {
		p := page.In(t)
		p.Resize(Phone)
		p.ChooseFiles(func() {
			p.Click("Session menu")
			p.Click("Upload file…")
		}, report)
		rig.WantEqual(t, "what was typed", nextTyped(p), tmux.Dir+"/report-2.bin ")
		waitCopy(p, report, filepath.Join(tmux.Dir, "report-2.bin"))
	})

	t.Run("a lost link", func(t *testing.T) {
		p := page.In(t)
		p.Drop(p.CellAt(pane, 2, 1), filepath.Join(desktop, "big"))
		p.WaitText("MiB of 1.0 GiB")
		m.Relay.Kill()
		p.WaitFor("button", "Dismiss: Could not upload big")
		rig.WantEqual(t, "what was typed", typed()[seen:], "")
	})
}
