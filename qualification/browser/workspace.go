package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// SignIn opens a server's page and signs in.
func SignIn(t testing.TB, server *rig.Server, device Device) *Page {
	t.Helper()
	p := Open(t, server.URL, device)
	p.EnterKey(server.API.Key)
	p.WaitFor("button", "Sign out")
	return p
}

// EnterKey submits an API key.
func (p *Page) EnterKey(key string) {
	p.t.Helper()
	p.Fill("API key", key)
	p.Click("Sign in")
}

// OpenSession opens a tab on a session of the Machine last shown, and waits until it is attached.
func (p *Page) OpenSession(name string) {
	p.t.Helper()
	p.Click("Machines")
	p.Click(name)
	p.Wait(func() error {
		if !Eval[bool](p, `() => !!document.querySelector("[data-link=live] [data-control]")`) {
			return fmt.Errorf("session %q is not attached", name)
		}
		return nil
	})
}

// TakeControl takes control while it is free.
func (p *Page) TakeControl() {
	p.t.Helper()
	p.Click("Take control")
	p.WaitFor("button", "You have control")
}

// Tabs lists the session names of the open tabs.
func (p *Page) Tabs() []string {
	p.t.Helper()
	return Eval[[]string](p, `() => [...document.querySelectorAll("[data-tab]")].map((tab) => tab.dataset.tab)`)
}

// OnPane calls a JavaScript function with a pane's terminal and its element. It gives the zero value if the pane is not shown.
func OnPane[T any](p *Page, pane, function string, args ...any) (result T) {
	p.t.Helper()
	found := Eval[[]T](p, `(pane, ...args) => [...document.querySelectorAll("[data-pane]")]
		.filter((element) => element.dataset.pane === pane)
		.map((element) => (`+function+`)(element.terminal, element, ...args))`, append([]any{pane}, args...)...)
	if len(found) > 0 {
		result = found[0]
	}
	return result
}

// Screen is a pane's text, in the form of [rig.Tmux.Screen].
func (p *Page) Screen(pane string) string {
	p.t.Helper()
	return OnPane[string](p, pane, `({ rows, buffer: { active } }) =>
		Array.from({ length: rows }, (_, y) => active.getLine(active.baseY + y).translateToString().trimEnd()).join("\n").trimEnd()`)
}

// WaitScreen waits until a pane shows text, and all that it shows is what tmux has.
func (p *Page) WaitScreen(tmux *rig.Tmux, pane, text string) {
	p.t.Helper()
	p.Wait(func() error {
		if got, want := p.Screen(pane), tmux.Screen(pane); got != want || !strings.Contains(got, text) {
			return fmt.Errorf("waiting for %q, pane %s shows:\n%s\nand tmux has:\n%s", text, pane, got, want)
		}
		return nil
	})
}

// ClickCell clicks the middle of a pane's cell, counted from 0.
func (p *Page) ClickCell(pane string, x, y int) {
	p.t.Helper()
	p.ClickAt(p.CellAt(pane, x, y))
}

// CellAt is the middle of a pane's cell, counted from 0.
func (p *Page) CellAt(pane string, x, y int) Point {
	p.t.Helper()
	point := OnPane[*Point](p, pane, `({ cols, rows }, element, x, y) => {
		const box = element.querySelector(".xterm-screen").getBoundingClientRect();
		return { x: box.x + box.width * (x + 0.5) / cols, y: box.y + box.height * (y + 0.5) / rows };
	}`, x, y)
	if point == nil {
		p.t.Fatalf("pane %s is not shown", pane)
	}
	return *point
}
