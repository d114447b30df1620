package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSignInAndEditAFileInVim(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	left := tmux.NewShell("work")
	right := tmux.Run("split-window", "-h", "-d", "-P", "-F", "#{pane_id}", "-t", left)
	logs := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-n", "logs", "-t", "work:", "echo other window; exec cat")
	tmux.Run("rename-window", "-t", left, "edit")
	server, _ := rig.NewLocalServerIn(t, rig.TempDir(t), tmux)

	p := Open(t, server.URL, Desktop)
	p.EnterKey("not-the-key")
	p.WaitText("That is not this server’s API key")
	p.EnterKey(server.API.Key)
	p.Click("work")
	p.WaitScreen(tmux, left, "$")
	if size := tmux.WindowSize(left); size != "80x24" {
		t.Fatalf("looking resized the window to %s", size)
	}

	p.TakeControl()
	large := waitFitted(p, tmux, left)
	p.Type("vim -u NONE -i NONE -N -n notes.txt\n")
	p.WaitScreen(tmux, left, `"notes.txt" [New`)
	p.Type("iOwls hunt at night." + kb.Escape + ":w\n")
	p.WaitScreen(tmux, left, "written")
	if saved := string(rig.Must(os.ReadFile(filepath.Join(tmux.Dir, "notes.txt")))(t)); saved != "Owls hunt at night.\n" {
		t.Fatalf("vim saved %q", saved)
	}

	p.ClickCell(right, 5, 5)
	p.Type("cat notes.txt\n")
	p.WaitScreen(tmux, right, "Owls hunt at night.")
	waitEqual(p, "the active pane", right, func() string { return tmux.Format("work:", "#{pane_id}") })

	p.Resize(Device{Width: 1000, Height: 700})
	if waitFitted(p, tmux, left) == large {
		t.Fatalf("the window stayed %s in a smaller viewport", large)
	}
	p.WaitScreen(tmux, left, "Owls hunt at night.")
	p.WaitScreen(tmux, right, "Owls hunt at night.")

	p.Click("1 logs")
	p.WaitScreen(tmux, logs, "other window")
	waitEqual(p, "tmux's current window", "logs", func() string { return tmux.Format("work:", "#{window_name}") })
	p.Type("typed here")
	p.WaitScreen(tmux, logs, "typed here")
	p.Click("0 edit")
	p.WaitScreen(tmux, left, "Owls hunt at night.")
}
