package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// pollEvery leaves the browser time to work between two looks at it.
const pollEvery = 20 * time.Millisecond

// Device is the screen that a page is on.
type Device struct {
	Width, Height int64
	Touch         bool
}

// The devices that the page is made for.
var (
	Desktop = Device{Width: 1440, Height: 900}
	Phone   = Device{Width: 390, Height: 844, Touch: true}
)

// Page is one tab of a browser that a test has to itself.
type Page struct {
	t      testing.TB
	ctx    context.Context
	device Device
}

// Open loads a URL. From then on, an uncaught error or a violation of the
// Content Security Policy fails the test.
func Open(t testing.TB, url string, device Device) *Page {
	t.Helper()
	return open(launch(t), t, url, device)
}

// OpenSite is [Open] for a test's own site on another address than 127.0.0.1, whose certificate is not checked.
func OpenSite(t testing.TB, address string, device Device) *Page {
	t.Helper()
	only := chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE "+rig.Must(url.Parse(address))(t).Hostname())
	return open(launch(t, only, chromedp.Flag("ignore-certificate-errors", true)), t, address, device)
}

// OpenBlank is for other people's pages, whose errors fail nothing.
func OpenBlank(t testing.TB, device Device) *Page {
	t.Helper()
	p := &Page{t: t, ctx: launch(t)}
	p.show("about:blank", device)
	return p
}

func open(ctx context.Context, t testing.TB, url string, device Device) *Page {
	t.Helper()
	p := &Page{t: t, ctx: ctx}
	p.failOnErrors()
	p.show(url, device)
	return p
}

func (p *Page) show(url string, device Device) {
	p.t.Helper()
	p.Resize(device)
	Call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	p.Navigate(url)
}

func (p *Page) failOnErrors() {
	var mu sync.Mutex
	var faults []string
	rig.Check(p.t, chromedp.Listen(p.ctx, func(event any) {
		if fault := faultIn(event); fault != "" {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fault)
		}
	}))
	p.t.Cleanup(func() {
		// The reply comes after every earlier event.
		text := p.Text()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			p.t.Errorf("the page reported: %s", fault)
		}
		if p.t.Failed() {
			p.t.Logf("the page shows:\n%s", text)
		}
	})
}

func faultIn(event any) string {
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		return describe(event.ExceptionDetails)
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" {
			return describe(event.Args)
		}
	case *log.EventEntryAdded:
		// A refused request is logged too, and tests cause those on purpose.
		if event.Entry.Level == "error" && event.Entry.Source != "network" {
			return event.Entry.Text
		}
	}
	return ""
}

func describe(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// In returns the same page, for a subtest.
func (p *Page) In(t testing.TB) *Page { return &Page{t: t, ctx: p.ctx, device: p.device} }

// Run runs any chromedp action on the page.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	return rig.Must(try(p, action))(p.t)
}

// Call sends any DevTools command to the page.
func Call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	return Run(p, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, command, params)
	})
}

// Eval calls a JavaScript function in the page, and awaits its result.
func Eval[T any](p *Page, function string, args ...any) T {
	p.t.Helper()
	arguments := rig.Must(json.Marshal(append([]any{}, args...)))(p.t)
	return Run(p, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, arguments), chromedp.EvalAwaitPromise))
}

func try[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Navigate loads a URL afresh.
func (p *Page) Navigate(url string) {
	p.t.Helper()
	Run(p, chromedp.Navigate(url))
}

// Resize moves the page to another screen, and returns once it has been drawn there.
func (p *Page) Resize(device Device) {
	p.t.Helper()
	var options []chromedp.EmulateViewportOption
	if p.device = device; device.Touch {
		options = append(options, chromedp.EmulateMobile, chromedp.EmulateTouch)
	}
	Run(p, chromedp.EmulateViewport(device.Width, device.Height, options...))
	p.nextFrame()
}

func (p *Page) nextFrame() {
	p.t.Helper()
	Eval[chromedp.Void](p, `() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`)
}

// Text is all the text that the page shows.
func (p *Page) Text() string {
	p.t.Helper()
	return Eval[string](p, `() => document.body.innerText`)
}

// Wait waits until check finds nothing wrong, and otherwise fails with its last complaint.
func (p *Page) Wait(check func() error) {
	p.t.Helper()
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(pollEvery) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("timed out: %v", err)
		}
	}
}

// WaitText waits until the page shows text.
func (p *Page) WaitText(text string) {
	p.t.Helper()
	p.Wait(func() error {
		if !strings.Contains(p.Text(), text) {
			return fmt.Errorf("the page does not show %q", text)
		}
		return nil
	})
}
