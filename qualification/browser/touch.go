package browser

import (
	"time"

	"github.com/chromedp/cdproto/input"
)

// strokeSteps is the number of moves that a finger makes on its way.
const strokeSteps = 4

// Hand is fingers on the screen. It dates its events itself, so that a busy
// machine makes no long press of a tap, and no drag of a flick.
type Hand struct {
	p       *Page
	now     time.Time
	fingers []Point
}

// Touch puts fingers down.
func (p *Page) Touch(fingers ...Point) *Hand {
	p.t.Helper()
	h := &Hand{p: p, now: time.Now(), fingers: fingers}
	h.report("touchStart")
	return h
}

// Move takes the fingers in straight lines to new places.
func (h *Hand) Move(in time.Duration, to ...Point) *Hand {
	h.p.t.Helper()
	for left := float64(strokeSteps); left > 0; left-- {
		for i, at := range h.fingers {
			h.fingers[i] = at.Plus((to[i].X-at.X)/left, (to[i].Y-at.Y)/left)
		}
		h.now = h.now.Add(in / strokeSteps)
		h.report("touchMove")
	}
	return h
}

// Rest lets a second pass on the hand's clock.
func (h *Hand) Rest() *Hand {
	h.now = h.now.Add(time.Second)
	return h
}

// Lift ends the touch, and returns once the browser has made its click of it.
func (h *Hand) Lift() {
	h.p.t.Helper()
	h.fingers = nil
	h.report("touchEnd")
	h.p.nextFrame()
}

func (h *Hand) report(kind input.DispatchTouchEventType) {
	h.p.t.Helper()
	points := []*input.TouchPoint{}
	for i, at := range h.fingers {
		points = append(points, &input.TouchPoint{X: at.X, Y: at.Y, ID: new(float64(i))})
	}
	seconds := input.TimeSinceEpoch(float64(h.now.UnixMicro()) / 1e6)
	Call(h.p, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points, Timestamp: seconds})
}

// Plus is the point so far to the right and down.
func (at Point) Plus(x, y float64) Point { return Point{at.X + x, at.Y + y} }

// Drag moves one finger, and stops it before lifting.
func (p *Page) Drag(from, to Point) {
	p.t.Helper()
	p.Touch(from).Move(100*time.Millisecond, to).Rest().Lift()
}

// Flick lifts a finger while it moves.
func (p *Page) Flick(from, to Point) {
	p.t.Helper()
	p.Touch(from).Move(40*time.Millisecond, to).Lift()
}

// Pinch moves two fingers apart or together, on either side of a point.
func (p *Page) Pinch(around Point, fromSpan, toSpan float64) {
	p.t.Helper()
	p.Touch(around.Plus(-fromSpan/2, 0), around.Plus(fromSpan/2, 0)).
		Move(100*time.Millisecond, around.Plus(-toSpan/2, 0), around.Plus(toSpan/2, 0)).Lift()
}

// LongPress holds a finger down until the page offers to copy.
func (p *Page) LongPress(at Point) {
	p.t.Helper()
	hand := p.Touch(at)
	p.WaitFor("toolbar", "Selection")
	hand.Rest().Lift()
}

// Compose sets the word that an on-screen keyboard is working on, after a key that it does not name.
func (p *Page) Compose(word string) {
	p.t.Helper()
	p.softKey(func() { p.setComposition(word, nil, nil) })
}

// Recompose has the keyboard take up the focused field's last characters again, as this word.
func (p *Page) Recompose(last int64, word string) {
	p.t.Helper()
	end := Eval[int64](p, `() => document.activeElement.value.length`)
	p.softKey(func() { p.setComposition(word, new(end-last), &end) })
}

// Commit has the keyboard enter text, in place of the word that it was working on.
func (p *Page) Commit(text string) {
	p.t.Helper()
	p.softKey(func() { p.Insert(text) })
}

// SoftBackspace deletes as Android's keyboards do, with a key that is not named.
func (p *Page) SoftBackspace() {
	p.t.Helper()
	p.softKey(func() {}, "deleteBackward")
}

func (p *Page) setComposition(word string, from, to *int64) {
	p.t.Helper()
	end := int64(len([]rune(word)))
	Call(p, input.ImeSetComposition, input.ImeSetCompositionParams{
		Text: word, SelectionStart: end, SelectionEnd: end, ReplacementStart: from, ReplacementEnd: to,
	})
}

func (p *Page) softKey(edit func(), commands ...string) {
	p.t.Helper()
	Call(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Key: "Unidentified", WindowsVirtualKeyCode: 229, Commands: commands})
	edit()
	Call(p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: "Unidentified", WindowsVirtualKeyCode: 229})
}
