package peers

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

//go:embed probe.js
var probe string

// seat is a browser of its own, at a contender's shell.
type seat struct {
	*host
	page    *browser.Page
	prompts int
}

func takeSeats(b *testing.B, r route, names ...string) (seats []*seat) {
	for _, h := range startHosts(b, r, names...) {
		s := h.openPage()
		s.fit()
		s.settle()
		seats = append(seats, s)
	}
	return seats
}

func (h *host) openPage() *seat {
	s := &seat{host: h, page: browser.OpenBlank(h.b, browser.Desktop)}
	// DevTools would otherwise copy every frame to the benchmark.
	browser.Call(s.page, network.Disable, cdp.Empty{})
	browser.Call(s.page, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	h.open(s.page, h.url())
	s.waitText("$ ")
	return s
}

func waitUntil(p *browser.Page, condition string) {
	p.Wait(func() error {
		if !browser.Eval[bool](p, "() => !!("+condition+")") {
			return fmt.Errorf("never true: %s", condition)
		}
		return nil
	})
}

func (s *seat) screen() string {
	return browser.Eval[string](s.page, `() => probe.screen()`)
}

func (s *seat) waitText(text string) {
	s.page.Wait(func() error {
		if screen := s.screen(); !strings.Contains(screen, text) {
			return fmt.Errorf("%s does not show %q:\n%s", s.name, text, screen)
		}
		return nil
	})
}

// fit sizes the window so that the terminal has the common size, whatever its font and margins.
func (s *seat) fit() {
	type grid struct{ Cols, Rows, Width, Height float64 }
	measure := func() grid {
		return browser.Eval[grid](s.page, `() => {
			const { cols, rows, element } = probe.terminal(), { width, height } = element.querySelector(".xterm-screen").getBoundingClientRect();
			return { Cols: cols, Rows: rows, Width: width, Height: height };
		}`)
	}
	device := browser.Desktop
	s.page.Wait(func() error {
		time.Sleep(300 * time.Millisecond) // pages debounce a resize, and do not say when they are done
		g := measure()
		if g.Cols == cols && g.Rows == rows {
			return nil
		}
		device.Width += int64(math.Round((cols - g.Cols) * g.Width / g.Cols))
		device.Height += int64(math.Round((rows - g.Rows) * g.Height / g.Rows))
		s.page.Resize(device)
		return fmt.Errorf("the terminal is %v", g)
	})
}

// prepare types a command but for its Enter, and returns the prompt that will follow it.
func (s *seat) prepare(command string) (prompt string) {
	s.prompts++
	line := fmt.Sprintf(`PS1=%d'$ '; %s`, s.prompts, command)
	s.page.Type(line)
	s.waitText(line)
	return fmt.Sprintf("%d$ ", s.prompts)
}

// settle stops whatever runs, and returns at a new prompt on an empty screen.
func (s *seat) settle() (prompt string) {
	s.page.Press('c', kb.ModifierCtrl)
	time.Sleep(50 * time.Millisecond) // the shell drops what is typed with the interrupt
	prompt = s.prepare("clear")
	s.page.Type("\n")
	s.waitText(prompt)
	return prompt
}

// timing is in milliseconds. Queued is the event's wait for the page's thread, and Took the rest.
type timing struct{ Queued, Took float64 }

func (t timing) total() float64 { return t.Queued + t.Took }

// expect has the nth key or click from now timed until the screen holds the nth text.
func (s *seat) expect(predicted bool, texts ...string) {
	browser.Eval[chromedp.Void](s.page, `(...args) => probe.expect(...args)`, texts, predicted)
}

// timings waits for count of them. Those that outlast the limit are infinite.
func (s *seat) timings(count int, limit time.Duration) []timing {
	times := browser.Eval[[]timing](s.page, `(limit) => probe.read(limit)`, limit.Milliseconds())
	for len(times) < count {
		times = append(times, timing{Took: math.Inf(1)})
	}
	return times
}

// timeUntil times act's one key or click until the screen holds text.
func (s *seat) timeUntil(text string, limit time.Duration, act func()) float64 {
	s.expect(false, text)
	act()
	return s.timings(1, min(limit, rig.Patience/2))[0].total()
}
