package browser

import (
	"fmt"
	"syscall"
	"testing"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/qualification/rig"
)

// waitCards waits for the cards, in order, each with its reason if it has one.
func waitCards(p *Page, want string) {
	p.t.Helper()
	waitEqual(p, "the cards", want, func() string {
		return Eval[string](p, `() => [...document.querySelectorAll(".session-card")]
			.map((card) => [card.querySelector("button").textContent, card.dataset.needsYou].filter(Boolean).join(":")).join(" ")`)
	})
}

// waitMarks waits for the title's count, and the marks on tabs and windows.
func waitMarks(p *Page, want string) {
	p.t.Helper()
	waitEqual(p, "the marks", want, func() string {
		return Eval[string](p, `() => [...document.title.match(/^\(\d+\)/) ?? [], ...[...document.querySelectorAll(".small-mark")].map((mark) => {
			const { tab, window } = mark.closest("[data-tab], [data-window]").dataset;
			return (tab ?? window) + ":" + mark.dataset.needsYou;
		})].join(" ")`)
	})
}

// setHidden minimizes the browser's window, or restores it.
func setHidden(p *Page, hidden bool) {
	p.t.Helper()
	state := devtools.WindowState("normal")
	if hidden {
		state = "minimized"
	}
	Call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: !hidden})
	window := Call(p, devtools.GetWindowForTarget, devtools.GetWindowForTargetParams{}).WindowID
	Call(p, devtools.SetWindowBounds, devtools.SetWindowBoundsParams{WindowID: window, Bounds: &devtools.Bounds{WindowState: state}})
	waitEqual(p, "whether the page is hidden", hidden, func() bool { return Eval[bool](p, `() => document.hidden`) })
}

func TestOverviewLeadsToWhatNeedsYou(t *testing.T) {
	t.Parallel()
	tmux, frozen, server := rig.NewTmux(t), rig.NewTmux(t), rig.NewServer(t)
	tmux.NewShell("<b>calm")
	first := tmux.NewShell("work")
	second := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "work:", "exec cat")
	third := tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "work:", "exec cat")
	last := tmux.NewShell("zulu")
	server.NewMachine("well", tmux)
	server.AddMachine("away", tmux)
	server.NewMachine("broken", tmux, "--tmux", "/nowhere/tmux")
	// More Machines hang than the page asks at once.
	frozen.NewShell("frozen")
	rig.Check(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	for i := range 4 {
		server.NewMachine(fmt.Sprint("hung", i), frozen)
	}

	p := Open(t, server.URL+"/#overview", Desktop)
	Eval[chromedp.Void](p, `() => {
		const send = fetch;
		let open = 0;
		window.mostOpen = 0;
		window.fetch = (url, options) => {
			if (!String(url).endsWith("/overview")) return send(url, options);
			mostOpen = Math.max(mostOpen, ++open);
			return send(url, options).finally(() => open--);
		};
	}`)
	p.EnterKey(server.API.Key)
	waitCards(p, "<b>calm work zulu")
	p.WaitText("There is no tmux at /nowhere/tmux")
	p.WaitText("pending")

	printTo(t, tmux, second, "<i>Deploy?\a")
	waitCards(p, "work:bell <b>calm zulu")
	p.WaitText("<i>Deploy?")
	p.WaitDescription("button", "work", "well Needs you Rang the bell")
	p.Audit("the overview")

	// Cards stay where they are under a pointer.
	Run(p, chromedp.MouseEvent("mouseMoved", 300, 250))
	printTo(t, tmux, last, "\a")
	printTo(t, tmux, third, "\a")
	waitCards(p, "work:bell <b>calm zulu:bell")
	Run(p, chromedp.MouseEvent("mouseMoved", 700, 10))
	waitCards(p, "work:bell zulu:bell <b>calm")
	p.WaitText("+1 window")
	waitMarks(p, "(2)")

	// The tab passes tmux's current window on its way, which is no look at that.
	p.Click("work")
	p.WaitScreen(tmux, second, "Deploy?")
	waitMarks(p, "(1) work:bell @3:bell")
	rig.WantEqual(t, "the window that still needs a look", server.WaitMark("well", "work", attention.Bell).Pane.String(), third)
	p.Click("2 cat Needs you: Rang the bell")
	waitMarks(p, "")
	server.WaitMark("well", "work", "")

	printTo(t, tmux, third, "\a")
	printTo(t, tmux, first, "\x1b]9;Tests passed\a")
	waitMarks(p, "(1) work:notification @1:notification")
	p.Audit("a marked tab")
	p.Click("Overview")
	waitCards(p, "work:notification zulu:bell <b>calm")
	p.WaitText("Tests passed")
	if most := Eval[int](p, `() => mostOpen`); most > 4 {
		t.Fatalf("%d readings held connections at once", most)
	}

	for _, page := range []string{"Overview", "Machines"} {
		p.Click(page)
		p.Navigate(server.URL)
		p.EnterKey(server.API.Key)
		waitEqual(p, "the page after signing in", page, func() string {
			return Eval[string](p, `() => document.querySelector(".page-link[aria-current] span")?.textContent ?? ""`)
		})
	}
}

func TestWatchingIsOnlyForThoseWhoWatch(t *testing.T) {
	t.Parallel()
	tmux, server := rig.NewTmux(t), rig.NewServer(t)
	binary, runs := tmux.Counted()
	agent, open := tmux.NewShell("agent"), tmux.NewShell("open")
	server.NewMachine("m", tmux, "--tmux", binary)
	p := SignIn(t, server, Desktop)
	Eval[chromedp.Void](p, `() => {
		window.shown = [];
		const show = ServiceWorkerRegistration.prototype.showNotification;
		ServiceWorkerRegistration.prototype.showNotification = async function (title, options) {
			await show.call(this, title, options);
			shown.push(title + ": " + options.body);
		};
	}`)
	waitShown := func(want ...string) {
		t.Helper()
		waitEqual(p, "the notifications", fmt.Sprint(want), func() string { return fmt.Sprint(Eval[[]string](p, `() => shown`)) })
	}
	// Each span is longer than the page's pause between readings. One under way may spoil the first.
	wantNothingRuns := func(where string, seconds int) {
		t.Helper()
		rig.Eventually(t, "nothing runs "+where, func() bool {
			before := runs()
			tmux.Run("run-shell", fmt.Sprint("sleep ", seconds))
			return runs() == before
		})
	}

	p.Click("Overview")
	waitCards(p, "agent open")
	setHidden(p, true)
	wantNothingRuns("for a hidden page", 5)
	setHidden(p, false)
	p.Click("open")
	p.WaitScreen(tmux, open, "$")
	wantNothingRuns("for a page that is elsewhere", 3)

	p.Click("Overview")
	permit := func(setting devtools.PermissionSetting) {
		params := devtools.SetPermissionParams{Permission: &devtools.PermissionDescriptor{Name: "notifications"}, Setting: setting}
		rig.Must(chromedp.CallBrowser(p.ctx, devtools.SetPermission, params))(t)
		p.ClickOn("switch", "Notifications")
	}
	permit("denied")
	p.WaitText("did not allow notifications")
	permit("granted")
	waitEqual(p, "the switch", "true", func() string { return Eval[string](p, `() => document.querySelector("[role=switch]").ariaChecked`) })

	// What is in view needs no notification.
	p.Click("open")
	p.WaitScreen(tmux, open, "$")
	printTo(t, tmux, open, "\x1b]9;In view\aheard")
	p.WaitScreen(tmux, open, "heard")

	setHidden(p, true)
	printTo(t, tmux, open, "\x1b]9;Out of view\a\a")
	tmux.Run("send-keys", "-t", agent, rig.Work, "Enter")
	waitShown("open on m: Out of view", "agent on m: Went quiet")

	data := Eval[map[string]any](p, `async () =>
		(await (await navigator.serviceWorker.ready).getNotifications()).find(({ title }) => title === "agent on m").data`)
	// By the next event, a reading has repeated the first two.
	server.CLI("", "machines", "rename", "m", "renamed").Succeeds()
	waitEqual(p, "the tab's Machine", "open on renamed", func() string { return Eval[string](p, `() => document.querySelector(".tab-label").title`) })
	tmux.NewSession("next", `printf '\a'; exec cat`)
	waitShown("open on m: Out of view", "agent on m: Went quiet", "next on renamed: Rang the bell")
	setHidden(p, false)
	clickNotification(p, server.URL+"/", data)
	p.WaitScreen(tmux, agent, "step 4")
	server.WaitMark("renamed", "agent", "")
}
