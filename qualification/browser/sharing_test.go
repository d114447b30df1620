package browser

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/rig"
)

func newKeyFor(t testing.TB, server *rig.Server, name string, role access.Role) string {
	t.Helper()
	return rig.Must(server.API.AddKey(t.Context(), access.KeySpec{Name: &name, Role: &role}))(t).Secret
}

func deviceNames(t testing.TB, server *rig.Server) (names []string) {
	t.Helper()
	for _, device := range rig.Must(server.API.Devices(t.Context()))(t) {
		names = append(names, device.Name)
	}
	return names
}

// recordFrames keeps the type of each text frame that the page sends from now on. It returns how many of one type there were.
func recordFrames(p *Page) (sent func(frameType string) int) {
	Eval[chromedp.Void](p, `() => {
		window.sent = [];
		const send = WebSocket.prototype.send;
		WebSocket.prototype.send = function (frame) {
			sent.push(typeof frame === "string" ? JSON.parse(frame).type : ["", "keys", "paste", "credit"][frame[0]]);
			send.call(this, frame);
		};
	}`)
	return func(frameType string) int {
		return Eval[int](p, `(type) => sent.filter((one) => one === type).length`, frameType)
	}
}

func wantNoButtons(p *Page, names ...string) {
	p.t.Helper()
	for _, name := range names {
		if p.Has("button", name) {
			p.t.Errorf("the page offers %q", name)
		}
	}
}

func TestAShareLink(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("work", "echo scrolled-off; seq 100; exec cat")
	tmux.NewShell("brief")
	server, machine := rig.NewLocalServer(t, tmux)
	ann := Open(t, server.URL, Desktop)
	signInRemembered(ann, newKeyFor(t, server, "ann", "operator"))
	ann.OpenSession("work")
	ann.TakeControl()
	waitFitted(ann, tmux, pane)
	rig.WantEqual(t, "lists of people for a lone user", Eval[int](ann, `() => document.querySelectorAll(".people, .writer:not(.dot)").length`), 0)

	ann.Click("Session menu")
	ann.Click("Share…")
	ann.Fill("Name", "<b>demo")
	ann.Audit("sharing")
	ann.Click("Create link")
	ann.WaitFor("button", "Copy link")
	ann.Type(kb.Escape + kb.Escape)
	ann.Click("Copy link")
	ann.Audit("a new link")
	address := Eval[string](ann, `() => document.querySelector("[data-copy]").textContent`)
	ann.Click("Done")
	token, isLink := strings.CutPrefix(address, server.URL+"/#watch=")
	rig.WantEqual(t, "whether the token is in the fragment", isLink, true)
	linkTo := func(t *testing.T, session string, seconds int64) string {
		return server.URL + "/#watch=" + rig.Must(server.API.AddLink(t.Context(), machine, api.NewLink{Session: session, ExpiresIn: seconds}))(t).Token
	}

	t.Run("on a phone", func(t *testing.T) {
		front := newBalancer(t, server)
		link := rig.NewProxy(t, "tcp", rig.Must(url.Parse(underPath(t, front)))(t).Host)
		p := ann.In(t).OpenApart("http://"+link.Addr+"/owl/#watch="+token, Phone)
		p.WaitScreen(tmux, pane, "100")
		p.WaitText("View only")
		p.Audit("watching")
		wantNoButtons(p, "Machines", "Take control", "Take over", "Session menu", "Esc", "Sign out")
		ann.In(t).Click("Also watching: <b>demo (link)")
		waitWithin(ann.In(t), "dialog", "ann", "you", "has control", "<b>demo", "link")
		ann.In(t).Audit("who is watching")
		ann.In(t).Click("Close")

		p.Reload()
		p.WaitScreen(tmux, pane, "100")
		p.Drag(Point{200, 200}, Point{200, 700})
		p.Press('F', kb.ModifierCtrl)
		p.Type("x")
		p.WaitText("this link is view only")
		rig.WantEqual(t, "terminals", Eval[int](p, `() => document.querySelectorAll(".xterm").length`), 1)

		link.Cut()
		printTo(t, tmux, pane, "while away\n")
		p.WaitScreen(tmux, pane, "while away")
		front.mu.Lock()
		defer front.mu.Unlock()
		asked := slices.DeleteFunc(slices.Sorted(maps.Keys(front.arrivals)), func(request string) bool { return !strings.Contains(request, "/api/") })
		rig.WantEqual(t, "what the page asked for", fmt.Sprint(asked), fmt.Sprint([]string{attach, readMe}))
	})

	t.Run("its screen converges", func(t *testing.T) {
		printTo(t, tmux, pane, "behind the editor\x1b[?1049h\x1b[Han editor")
		p := ann.In(t).OpenApart(address, Desktop)
		p.WaitScreen(tmux, pane, "an editor")
		sent := recordFrames(p)
		printTo(t, tmux, pane, "\x1b[?1049l")
		p.WaitScreen(tmux, pane, "behind the editor")
		// This handler hears each check before the page's own.
		OnPane[bool](p, pane, `({ parser }) => !!parser.registerOscHandler(7770, (data) => { if (data.startsWith("check")) sent.push("check"); return false })`)
		for checks := 1; checks <= 3; checks++ {
			printTo(t, tmux, pane, "\x1b[5Cscrolls\n\x1b[2A\x1b[2B")
			waitEqual(p, "whether a check came", true, func() bool { return sent("check") >= checks })
		}
		rig.WantEqual(t, "refreshes", sent("refresh"), 1)
		rig.WantEqual(t, "rows above the screen", OnPane[int](p, pane, `({ buffer }) => buffer.active.baseY`), 0)
	})

	t.Run("it ends with a reason, and leaves a login alone", func(t *testing.T) {
		owner := ann.In(t)
		p := owner.OpenBeside(address)
		p.WaitText("View only")
		runCommand(owner, "access: links")
		owner.WaitText("1 watching")
		owner.Audit("the links")
		owner.Click("Revoke <b>demo")
		owner.Click("Revoke")
		p.WaitText("This link was revoked")
		rig.WantEqual(t, "what is left on the screen", p.Screen(pane), "")
		p.Audit("a revoked link")
		p.Reload()
		p.WaitText("This link does not work")

		turnTo := func(address string) { Eval[chromedp.Void](p, `(address) => { location.href = address }`, address) }
		turnTo(linkTo(t, "brief", 3600))
		p.WaitText("View only")
		tmux.Run("kill-session", "-t", "brief")
		waitWithin(p, ".detached", "Session ended", "is over")
		wantNoButtons(p, "Reattach", "New session")
		turnTo(linkTo(t, "work", 2))
		p.WaitText("has expired")
		turnTo(linkTo(t, "work", 3600))
		p.WaitText("View only")
		rig.Must(server.API.RemoveMachine(t.Context(), machine))(t)
		p.WaitText("This link does not work")

		p.Navigate(server.URL)
		waitTabs(p, "work")
		wantNotKept(p, token)
	})
}

func TestRolesAndEndsInATab(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("work", "echo long-ago; seq 500; exec cat")
	tmux.Run("new-window", "-d", "-t", "work:", "-n", "second")
	server, machine := rig.NewLocalServer(t, tmux)
	front := newBalancer(t, server)
	page := Open(t, front.URL, Desktop)
	Eval[chromedp.Void](page, `() => localStorage.setItem("owlmux.reattach", "true")`)
	page.Reload()
	sent := recordFrames(page)
	page.EnterKey(newKeyFor(t, server, "vic", "viewer"))
	page.OpenSession("work")
	change := func(t *testing.T, spec access.KeySpec) { rig.Must(server.API.ChangeKey(t.Context(), "vic", spec))(t) }
	wake := func(p *Page) { Eval[bool](p, `() => dispatchEvent(new Event("online"))`) }

	t.Run("a viewer only looks", func(t *testing.T) {
		p := page.In(t)
		p.WaitScreen(tmux, pane, "500")
		p.WaitText("View only")
		p.Type("x")
		p.WaitText("your key is view only")
		p.Paste("pasted")
		p.Click("Session menu")
		p.Audit("a viewer's tab")
		wantNoButtons(p, "Take control", "New window", "Split right", "Upload file…", "Share…", "Kill session…")
		p.Click("Search the history…")
		p.Type("long-ago")
		waitEqual(p, "whether the history is shown", true, func() bool {
			return strings.Contains(OnPane[string](p, pane, `(_, element) => element.innerText`), "long-ago")
		})
		p.Type(kb.Escape + kb.Escape)
		p.ClickCell(pane, 0, 0)
		p.Press('b', kb.ModifierCtrl)
		p.Type("n")
		waitWithin(p, ".windows [aria-current]", "second")
		for _, frameType := range []string{"take", "keys", "paste", "verb", "select_pane", "seen"} {
			rig.WantEqual(t, frameType+" frames", sent(frameType), 0)
		}
		p.Resize(Phone)
		wantNoButtons(p, "Esc", "Compose")
		p.Click("Machines")
		p.Click("Access")
		p.WaitFor("region", "Devices")
		p.Click("Observer work " + machine)
		p.Resize(Desktop)
	})

	t.Run("a new role shows, and Take over names who has control", func(t *testing.T) {
		p := page.In(t)
		server.In(t).Attach(machine, "work").TakeOver(0, 0)
		p.WaitFor("button", "Also watching: api-key")
		change(t, access.KeySpec{Role: new(access.Operator)})
		p.WaitDescription("button", "Take over", "api-key has control")
		p.Audit("a shared tab")
		p.Click("Take over")
		p.WaitFor("button", "You have control")
	})

	t.Run("what was ended on purpose stays ended", func(t *testing.T) {
		p := page.In(t)
		stays := func(heading string) {
			t.Helper()
			p.WaitFor("heading", heading)
			front.detour(attach)
			wake(p)
			p.Click("Reattach")
			p.WaitText("View only")
			front.requireSeen(t, attach, 1)
		}
		change(t, access.KeySpec{Role: new(access.Viewer)})
		waitEqual(p, "the link", "detached", func() string { return linkState(p) })
		waitEqual(p, "whether New session is offered", false, func() bool { return p.Has("button", "New session") })
		stays("Access changed")
		change(t, access.KeySpec{MaxDuration: new(int64(1))})
		waitEqual(p, "the link", "detached", func() string { return linkState(p) })
		change(t, access.KeySpec{MaxDuration: new(int64(0))})
		stays("Time limit reached")
		rig.Must(server.API.DisableMachine(t.Context(), machine))(t)
		waitEqual(p, "the link", "detached", func() string { return linkState(p) })
		rig.Check(t, server.API.EnableMachine(t.Context(), machine))
		rig.Eventually(t, "the Machine is back", func() bool { return server.In(t).Machine(machine).Online })
		stays("Machine disabled")
	})

	t.Run("a rate limit is waited out, also on waking", func(t *testing.T) {
		p := page.In(t)
		p.Click("Close work")
		front.detour(attach, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ws, err := websocket.Accept(w, r, nil); err == nil {
				_ = ws.Write(r.Context(), websocket.MessageText, []byte(`{"type":"end","code":"rate_limited","message":"Wait.","retry_after":1.5}`))
				_ = ws.Close(websocket.StatusNormalClosure, "")
			}
		}))
		p.Click("work")
		waitEqual(p, "the link", "live", func() string { wake(p); return linkState(p) })
		if times := front.seen(attach); len(times) != 2 || times[1].Sub(times[0]) < 1500*time.Millisecond {
			t.Fatalf("it tried at %v", times)
		}
	})

	t.Run("a Machine that is taken away leaves no screen", func(t *testing.T) {
		p := page.In(t)
		p.WaitScreen(tmux, pane, "500")
		server.In(t).CLI("", "machines", "add", "other", "--user", "me").Succeeds()
		change(t, access.KeySpec{Machines: []string{"other"}})
		p.WaitFor("heading", "Access changed")
		waitEqual(p, "the screen", "", func() string { return p.Screen(pane) })
	})
}

func linkState(p *Page) string {
	return Eval[string](p, `() => document.querySelector("[data-link]")?.dataset.link ?? ""`)
}
