package browser

import (
	"bytes"
	"errors"
	"image/png"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// The other tests read the terminal's cells; this one looks at the screen. An
// underscore is the hardest case, since some fonts draw it below their own line.
func TestAnUnderscoreIsDrawn(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("work", `printf '\n     _\n'; exec cat`)
	server, _ := rig.NewLocalServer(t, tmux)
	p := SignIn(t, server, Desktop)
	p.OpenSession("work")
	p.WaitScreen(tmux, pane, "_")

	from, to := p.CellAt(pane, 5, 1), p.CellAt(pane, 5, 2)
	p.Wait(func() error {
		screen := rig.Must(png.Decode(bytes.NewReader(Run(p, chromedp.CaptureScreenshot()))))(t)
		for x, y := int(from.X), int(from.Y); y < int(to.Y); y++ {
			if screen.At(x, y) != screen.At(x, int(from.Y)) {
				return nil
			}
		}
		return errors.New("the underscore's cell is blank")
	})
}
