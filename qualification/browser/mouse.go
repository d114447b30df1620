package browser

import (
	"math"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// Hover moves the mouse with no button down.
func (p *Page) Hover(at Point) {
	p.t.Helper()
	Call(p, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: at.X, Y: at.Y})
}

// Wheel turns the wheel by pixels. Negative is up.
func (p *Page) Wheel(at Point, pixels float64, modifiers kb.Modifier) {
	p.t.Helper()
	// Chromium wants both deltas, and the typed parameters leave out a zero.
	Call(p, input.DispatchMouseEvent, input.DispatchMouseEventParams{
		Type: "mouseWheel", X: at.X, Y: at.Y, DeltaX: math.SmallestNonzeroFloat32, DeltaY: pixels, Modifiers: int64(modifiers),
	})
}

// MouseDown presses the left button, moves through any further points, and returns what releases it.
func (p *Page) MouseDown(modifiers kb.Modifier, path ...Point) (release func()) {
	p.t.Helper()
	event := input.DispatchMouseEventParams{Type: "mousePressed", Button: "left", ClickCount: 1, Modifiers: int64(modifiers)}
	for _, point := range path {
		event.X, event.Y = point.X, point.Y
		Call(p, input.DispatchMouseEvent, event)
		event.Type = "mouseMoved"
	}
	return func() {
		p.t.Helper()
		event.Type = "mouseReleased"
		Call(p, input.DispatchMouseEvent, event)
	}
}

// SelectCells drags from the start of one cell to the start of another.
func (p *Page) SelectCells(pane string, modifiers kb.Modifier, fromX, fromY, toX, toY int) {
	p.t.Helper()
	from, to := p.CellAt(pane, fromX, fromY), p.CellAt(pane, toX, toY)
	from.X, to.X = from.X-2, to.X-2
	p.MouseDown(modifiers, from, to)()
}
