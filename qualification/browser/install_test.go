package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/pkg/web"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestInstallableUnderAPath(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.StripPrefix("/owl", web.Handler("")))
	t.Cleanup(server.Close)
	home := server.URL + "/owl/"
	p := Open(t, home, Phone)

	p.Wait(func() error {
		if faults := Call(p, page.GetInstallabilityErrors, cdp.Empty{}).InstallabilityErrors; len(faults) > 0 {
			return fmt.Errorf("Chromium would not install the page: %s", describe(faults))
		}
		return nil
	})
	app := Call(p, page.GetAppManifest, page.GetAppManifestParams{})
	if len(app.Errors) > 0 || app.Manifest.StartURL != home+"#overview" || app.Manifest.Scope != home {
		t.Fatalf("the manifest is read as %s", describe(app))
	}
	if scope := Eval[string](p, `async () => (await navigator.serviceWorker.ready).scope`); scope != home {
		t.Fatalf("the service worker's scope is %s", scope)
	}

	waitEqual(p, "whether the worker controls the page", true, func() bool {
		return Eval[bool](p, `() => !!navigator.serviceWorker.controller`)
	})
	clickNotification(p, home, "needs you")
	p.Navigate(home)
	server.Close()
	if Eval[bool](p, `() => fetch(".").then(() => true, () => false)`) {
		t.Fatal("the page is served without its server")
	}
}

// clickNotification hands the worker the event, since nothing can click the system's notification, and awaits its message.
func clickNotification(p *Page, home string, data any) {
	p.t.Helper()
	Eval[chromedp.Void](p, `() => { navigator.serviceWorker.onmessage = ({ data }) => { window.told = JSON.stringify(data) } }`)
	for _, target := range rig.Must(chromedp.Targets(p.ctx))(p.t) {
		if target.URL == home+"sw.js" {
			worker, detach := chromedp.NewContext(p.ctx, chromedp.WithTargetID(target.TargetID))
			p.t.Cleanup(detach)
			rig.Check(p.t, chromedp.Do(worker))
			Eval[bool](&Page{t: p.t, ctx: worker}, `(data) => dispatchEvent(Object.assign(new Event("notificationclick"),
				{ notification: { data, close() {} }, waitUntil: (work) => work.catch(() => {}) }))`, data)
		}
	}
	waitEqual(p, "the worker's message", `{"type":"notification","data":`+describe(data)+`}`, func() string { return Eval[string](p, `() => window.told ?? ""`) })
}
