package browser

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// waitEqual waits until read gives want.
func waitEqual[T comparable](p *Page, what string, want T, read func() T) {
	p.t.Helper()
	p.Wait(func() error {
		if got := read(); got != want {
			return fmt.Errorf("%s is %#v, not %#v", what, got, want)
		}
		return nil
	})
}

// printTo writes output as if the pane's program had.
func printTo(t *testing.T, tmux *rig.Tmux, pane, output string) {
	t.Helper()
	tty := rig.Must(os.OpenFile(tmux.Format(pane, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0))(t)
	defer tty.Close()
	rig.Must(tty.WriteString(output))(t)
}

// waitFitted waits until tmux's window fills the page's room for it, to within a cell, and returns its size.
func waitFitted(p *Page, tmux *rig.Tmux, pane string) (size string) {
	p.t.Helper()
	p.Wait(func() error {
		room := OnPane[string](p, pane, `({ cols, rows }, element) => {
			const screen = element.querySelector(".xterm-screen").getBoundingClientRect();
			const stage = element.closest(".stage"), padding = 2 * parseFloat(getComputedStyle(stage).padding);
			const cells = (room, cell) => Math.floor((room - padding) / cell);
			return cells(stage.offsetWidth, screen.width / cols) + "x" + cells(stage.offsetHeight, screen.height / rows);
		}`)
		if size = tmux.WindowSize(pane); size != room {
			return fmt.Errorf("the window is %s, and the page has room for %s", size, room)
		}
		return nil
	})
	return size
}
