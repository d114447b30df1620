package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/qualification/rig"
)

const readMe = "GET /api/v1/me"

func signInRemembered(p *Page, key string) {
	p.t.Helper()
	p.ClickOn("checkbox", "Remember this device")
	p.EnterKey(key)
	p.WaitFor("button", "Sign out")
}

// underPath publishes a handler below /owl/, and returns that address.
func underPath(t *testing.T, handler http.Handler) string {
	proxy := httptest.NewServer(http.StripPrefix("/owl", handler))
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL + "/owl/"
}

func cookies(p *Page) []*network.Cookie {
	return rig.Must(chromedp.CallBrowser(p.ctx, storage.GetCookies, storage.GetCookiesParams{}))(p.t).Cookies
}

// kept is all that the browser has stored for the page.
func kept(p *Page) string {
	p.t.Helper()
	if n := Eval[int](p, `async () => (await indexedDB.databases()).length + (await caches.keys()).length`); n > 0 {
		p.t.Fatalf("the page has %d databases or caches, which this test does not search", n)
	}
	return describe(cookies(p)) + Eval[string](p, `() => JSON.stringify([localStorage, sessionStorage, history.state, location.href])`)
}

func wantNotKept(p *Page, secrets ...string) {
	p.t.Helper()
	for all, i := kept(p), 0; i < len(secrets); i++ {
		if strings.Contains(all, secrets[i]) {
			p.t.Fatalf("the browser has stored %q: %s", secrets[i], all)
		}
	}
}

// inHeap reports whether the page's scripts can still reach a text.
func inHeap(p *Page, text string) bool {
	var mu sync.Mutex
	var heap strings.Builder
	rig.Check(p.t, chromedp.Listen(p.ctx, func(event any) {
		if part, ok := event.(*heapprofiler.EventAddHeapSnapshotChunk); ok {
			mu.Lock()
			defer mu.Unlock()
			heap.WriteString(part.Chunk)
		}
	}))
	Call(p, heapprofiler.CollectGarbage, cdp.Empty{})
	Call(p, heapprofiler.TakeHeapSnapshot, heapprofiler.TakeHeapSnapshotParams{})
	mu.Lock()
	defer mu.Unlock()
	return strings.Contains(heap.String(), text)
}

func waitTabs(p *Page, names ...string) {
	p.t.Helper()
	waitEqual(p, "the tabs", fmt.Sprint(names), func() string { return fmt.Sprint(p.Tabs()) })
}

func TestARememberedDevice(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("work", "echo on-the-screen; exec cat")
	tmux.NewShell("logs")
	server, _ := rig.NewLocalServer(t, tmux)
	front := newBalancer(t, server)
	home, key := underPath(t, front), server.API.Key
	first := Open(t, home, Desktop)
	Call(first, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		new MutationObserver(() => { window.sawForm ||= !!document.querySelector("[type=password]") }).observe(document, { childList: true, subtree: true })`})
	waitDevices := func(p *Page, want ...string) {
		p.t.Helper()
		waitEqual(p, "the devices", fmt.Sprint(want), func() string { return fmt.Sprint(deviceNames(p.t, server)) })
	}

	t.Run("only when asked", func(t *testing.T) {
		p := first.In(t)
		p.EnterKey(key)
		p.OpenSession("work")
		wantNotKept(p, key, "work")
		Eval[chromedp.Void](p, `() => localStorage.setItem("owlmux.device /owl/", JSON.stringify({ id: "1", proof: "\u{fffd}" }))`)
		rig.WantEqual(t, "whether a key that is in use is found in memory", inHeap(p, key), true)
		p.Reload()
		p.WaitFor("textbox", "API key")
		rig.WantEqual(t, "whether the form is noticed", Eval[bool](p, `() => sawForm`), true)
		waitDevices(p)
	})

	t.Run("a reload brings the tabs back, detached", func(t *testing.T) {
		p := first.In(t)
		signInRemembered(p, key)
		waitDevices(p, "Chrome on Linux")
		p.OpenSession("logs")
		p.OpenSession("work")
		p.TakeControl()
		p.WaitScreen(tmux, pane, "on-the-screen")
		wantNotKept(p, key, "on-the-screen")
		rig.WantEqual(t, "whether the key is in memory", inHeap(p, key), false)
		rig.WantEqual(t, "the cookies that scripts see", Eval[string](p, `() => document.cookie`), "")

		Eval[chromedp.Void](p, `() => localStorage.setItem("owlmux.reattach", "true")`)
		front.detour(attach)
		p.Reload()
		waitTabs(p, "logs", "work")
		p.WaitFor("region", "Detached")
		p.Audit("a tab that was brought back")
		rig.WantEqual(t, "whether the form was shown", Eval[bool](p, `() => sawForm`), false)
		p.Click("Reattach")
		p.WaitFor("button", "Take control")
		p.WaitScreen(tmux, pane, "on-the-screen")
		front.requireSeen(t, attach, 1)

		// Control does not wait in a detached tab for its next attachment.
		p.TakeControl()
		sent := recordFrames(p)
		Eval[chromedp.Void](p, `() => document.querySelector("[data-tab=logs] button").click()`)
		p.Click("Reattach")
		waitEqual(p, "whether it is attached", true, func() bool { return p.Has("button", "Take control") || sent("take") > 0 })
		rig.WantEqual(t, "requests for control", sent("take"), 0)
	})

	t.Run("a server that is down loses no login", func(t *testing.T) {
		p, back := first.In(t), make(chan struct{})
		down := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-back:
				forwardTo(server).ServeHTTP(w, r)
			default:
				badGateway(w)
			}
		})
		front.detour(readMe, slices.Repeat([]http.Handler{down}, 100)...)
		p.Reload()
		p.WaitText("cannot be reached")
		p.Audit("waiting for the server")
		p.Reload()
		p.WaitText("stays signed in")
		close(back)
		waitTabs(p, "logs", "work")
		front.detour(readMe)
	})

	t.Run("a page on another port cannot use the cookie", func(t *testing.T) { wantCookieUseless(first.In(t), server) })

	t.Run("two tabs of the browser keep their own, and sign out together", func(t *testing.T) {
		p := first.In(t)
		second := p.OpenBeside(home + "#overview")
		waitTabs(second, "logs", "work")
		second.Click("Close work")
		waitTabs(second, "logs")
		p.Reload()
		waitTabs(p, "logs", "work")
		second.Reload()
		waitTabs(second, "logs")

		permission := devtools.SetPermissionParams{Permission: &devtools.PermissionDescriptor{Name: "notifications"}, Setting: "granted"}
		rig.Must(chromedp.CallBrowser(p.ctx, devtools.SetPermission, permission))(t)
		notifications := func() int {
			return Eval[int](p, `async () => (await (await navigator.serviceWorker.ready).getNotifications()).length`)
		}
		Eval[chromedp.Void](p, `async () => (await navigator.serviceWorker.ready).showNotification("work needs you")`)
		waitEqual(p, "the notifications", 1, notifications)

		second.Click("Sign out")
		p.WaitFor("textbox", "API key")
		p.WaitText("signed out")
		waitDevices(p)
		waitEqual(p, "the notifications", 0, notifications)
		waitEqual(p, "the cookies", 0, func() int { return len(cookies(p)) })
		wantNotKept(p, "proof", "logs")
		wantNotKept(second, "proof", "logs")
	})

	t.Run("a cookie that is not kept, and a sign-out that does not arrive", func(t *testing.T) {
		p := first.In(t)
		front.detour("POST /api/v1/devices", &httputil.ReverseProxy{
			Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(server.API.URL) },
			ModifyResponse: func(reply *http.Response) error { reply.Header.Del("Set-Cookie"); return nil },
		})
		p.ClickOn("checkbox", "Remember this device")
		p.EnterKey(key)
		p.WaitText("did not keep OwlMux’s cookie")
		waitDevices(p)

		p.Click("Sign in")
		p.WaitFor("button", "Sign out")
		device := rig.Must(server.API.Devices(t.Context()))(t)[0]
		front.detour("DELETE /api/v1/devices/"+device.ID.String(), http.NotFoundHandler())
		p.Click("Sign out")
		p.WaitText("could not be told")
		wantNotKept(p, "proof")
	})

	t.Run("a login that ends says why", func(t *testing.T) {
		p := first.In(t)
		signInRemembered(p, newKeyFor(t, server, "ann", "operator"))
		p.OpenSession("work")
		rig.Must(server.API.RevokeKey(t.Context(), "ann"))(t)
		p.WaitFor("textbox", "API key")
		p.WaitText("revoked")
		wantNotKept(p, "proof", "work")

		signInRemembered(p, newKeyFor(t, server, "bob", "viewer"))
		p.Navigate(home + "licenses.txt")
		rig.Must(server.API.ChangeKey(t.Context(), "bob", access.KeySpec{ExpiresIn: new(int64(1))}))(t)
		rig.Eventually(t, "the key expires", func() bool { return rig.Must(server.API.Keys(t.Context()))(t)[0].State == "expired" })
		p.Navigate(home)
		p.WaitFor("textbox", "API key")
		p.WaitText("expired")
		wantNotKept(p, "proof")
	})
}

// Cookies know no ports, so the browser does send it. The server must not take it alone.
func wantCookieUseless(p *Page, server *rig.Server) {
	var mu sync.Mutex
	answers := map[string]int{}
	forward := httputil.NewSingleHostReverseProxy(server.API.URL)
	forward.ModifyResponse = func(reply *http.Response) error {
		mu.Lock()
		defer mu.Unlock()
		if len(reply.Request.Cookies()) > 0 {
			answers[reply.Request.URL.RawQuery] = reply.StatusCode
		}
		return nil
	}
	t := p.t.(*testing.T)
	api := underPath(t, forward) + "api/v1/"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Another site</title>")
	}))
	t.Cleanup(site.Close)

	other := p.OpenBeside(site.URL)
	Eval[chromedp.Void](other, `async (api) => {
		const options = { mode: "no-cors", credentials: "include" };
		await Promise.allSettled([fetch(api + "machines?read", options), fetch(api + "pairings?change", { ...options, method: "POST" })]);
		await new Promise((done) => { new WebSocket(api.replace("http", "ws") + "attach?socket").onclose = done });
		const form = document.body.appendChild(Object.assign(document.createElement("form"), { action: api + "pairings?form", method: "post" }));
		setTimeout(() => form.submit());
	}`, api)
	waitEqual(p, "the answers to requests that had the cookie", "map[change:401 form:401 read:401 socket:403]", func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(answers)
	})
}

func TestAPhoneSignsInByACode(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	key := newKeyFor(t, server, "ann", "operator")
	desk := Open(t, server.URL, Desktop)
	desk.EnterKey(key)
	desk.WaitFor("button", "Sign out")
	runCommand(desk, "access: devices")
	invite := func() string {
		desk.Click("Sign in a phone")
		desk.WaitFor("image", "QR code of the sign-in link")
		return Eval[string](desk, `() => document.querySelector("[data-copy]").textContent`)
	}

	withdrawn := invite()
	desk.WaitText("A phone cannot reach 127.0.0.1")
	desk.Audit("the QR code")
	desk.Click("Withdraw")
	desk.WaitFor("button", "Sign in a phone")
	phone := desk.OpenApart(withdrawn, Phone)
	phone.WaitText("was withdrawn")
	phone.Click("Close")
	phone.EnterKey(withdrawn + ". ")
	phone.WaitText("was withdrawn")
	phone.Click("Close")

	// This time the page is open already.
	address := invite()
	Eval[chromedp.Void](phone, `(address) => { location.href = address }`, address)
	phone.WaitFor("heading", "Sign this device in as ann?")
	phone.Audit("agreeing to a code")
	rig.WantEqual(t, "the address", Eval[string](phone, `() => location.href`), server.URL+"/")
	rig.WantEqual(t, "devices before the tap", len(deviceNames(t, server)), 0)
	phone.Click("Sign in")
	phone.WaitFor("button", "Machines")
	desk.WaitText("Chrome on Linux is signed in.")
	desk.Click("Done")
	desk.Audit("the devices")

	phone.Navigate("about:blank")
	phone.Navigate(address)
	phone.WaitText("used already")
	phone.Click("Close")
	runCommand(phone, "access: devices")
	phone.WaitFor("button", "Sign out this device")

	desk.Click("Sign out Chrome on Linux of ann")
	desk.WaitFor("dialog", "Sign out Chrome on Linux of ann?")
	desk.Click("Sign it out")
	phone.WaitFor("textbox", "API key")
	phone.WaitText("signed out")
	desk.WaitText("No device is remembered")
}
