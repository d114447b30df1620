package browser

import (
	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/rig"
)

// Type presses a key for each character, wherever the focus is. "\n" is Enter,
// and package kb names the other keys.
func (p *Page) Type(keys string) {
	p.t.Helper()
	for _, key := range keys {
		p.Press(key, kb.ModifierNone)
	}
}

// Press presses one key with modifiers.
func (p *Page) Press(key rune, modifiers kb.Modifier) {
	p.t.Helper()
	p.Hold(key, modifiers)()
}

// Hold presses a key until release is called.
func (p *Page) Hold(key rune, modifiers kb.Modifier) (release func()) {
	p.t.Helper()
	events := kb.Encode(key)
	down, up := *events[0], *events[len(events)-1]
	// Sent apart, as chromedp does, the character would arrive even after the page had cancelled the key.
	if len(events) == 3 && modifiers&^kb.ModifierShift == 0 {
		down.Text = events[1].Text
	}
	down.Modifiers |= int64(modifiers)
	up.Modifiers |= int64(modifiers)
	Call(p, input.DispatchKeyEvent, down)
	return func() { Call(p, input.DispatchKeyEvent, up) }
}

// Insert enters text at once, as an on-screen keyboard does.
func (p *Page) Insert(text string) {
	p.t.Helper()
	Call(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Fill replaces the text of a labelled field.
func (p *Page) Fill(label, text string) {
	p.t.Helper()
	p.ClickOn("textbox", label)
	p.Press('a', kb.ModifierCtrl)
	p.Insert(text)
}

// Paste puts text on the clipboard, and presses Ctrl+Shift+V.
func (p *Page) Paste(text string) {
	p.t.Helper()
	p.allowClipboard()
	Eval[chromedp.Void](p, `(text) => navigator.clipboard.writeText(text)`, text)
	p.Press('V', kb.ModifierCtrl)
}

// Clipboard is the text on the browser's clipboard.
func (p *Page) Clipboard() string {
	p.t.Helper()
	p.allowClipboard()
	return Eval[string](p, `() => navigator.clipboard.readText()`)
}

func (p *Page) allowClipboard() {
	p.t.Helper()
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		params := devtools.SetPermissionParams{Permission: &devtools.PermissionDescriptor{Name: name}, Setting: "granted"}
		rig.Must(chromedp.CallBrowser(p.ctx, devtools.SetPermission, params))(p.t)
	}
}
