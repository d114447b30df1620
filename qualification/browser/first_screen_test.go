package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// recordSockets keeps the sockets that the page opens from now on. It returns how many are open.
func recordSockets(p *Page) (open func() int) {
	Eval[chromedp.Void](p, `() => {
		window.sockets = [];
		window.WebSocket = class extends WebSocket { constructor(url) { super(url); sockets.push(this) } };
	}`)
	return func() int {
		return Eval[int](p, `() => sockets.filter((one) => one.readyState === WebSocket.OPEN).length`)
	}
}

func TestAnOpenSessionTakesOneRoundTripOnEachLink(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 1)
	server := cluster.Nodes[0]
	pane := tmux.NewShell("work")
	_, relayLink := cluster.NewMachine(server, "m", tmux)
	// A turn is something from the relay that follows something from the node.
	turns, asked := 0, false
	relayLink.Tap(func() rig.Tap {
		return func(fromNode bool, _ []byte) {
			if asked && !fromNode {
				turns++
			}
			asked = fromNode
		}
	})
	relayLink.Cut()
	rig.Eventually(t, "the relay is back", func() bool {
		_, err := server.API.Sessions(t.Context(), "m")
		return err == nil
	})
	server.Attach("m", "work")
	work := server.Session("m", "work").Identity
	// Other traffic can only add turns, so the least counts.
	rig.Eventually(t, "an attach takes one turn on the relay's link", func() (one bool) {
		relayLink.Look(func() { turns, asked = 0, false })
		tab := server.Open("m", work)
		defer tab.Close()
		tab.WaitLive()
		relayLink.Look(func() { one = turns <= 1 })
		return one
	})

	link := rig.NewProxy(t, "tcp", server.API.URL.Host)
	p := Open(t, "http://"+link.Addr, Desktop)
	open := recordSockets(p)
	p.EnterKey(server.API.Key)
	chooseWork := func(fault func()) {
		t.Helper()
		p.WaitFor("button", "work")
		waitEqual(p, "the number of open sockets", 1, open)
		fault()
		p.Click("work")
	}
	waitShown := func() {
		t.Helper()
		p.WaitScreen(tmux, pane, "$")
		rig.WantEqual(t, "whether a failure was shown", Eval[bool](p, `() => failed`), false)
		p.Click("Close work")
	}
	Eval[chromedp.Void](p, `() => {
		window.failed = false;
		new MutationObserver(() => failed ||= !!document.querySelector(".detached")).observe(document.body, { subtree: true, childList: true });
	}`)

	const snapshots = `owlmux_viewer_bytes_total{kind="snapshot"}`
	before := server.Metrics()[snapshots]
	chooseWork(link.Hold)
	rig.Eventually(t, "the screen is sent to a page that has heard nothing", func() bool { return server.Metrics()[snapshots] > before })
	link.Release()
	waitShown()

	t.Log("a spare that has died in silence")
	chooseWork(func() { link.Silence()() })
	waitShown()
	link.Cut()

	t.Log("a spare that breaks when it is used")
	chooseWork(func() {
		Eval[chromedp.Void](p, `() => { const spare = sockets.at(-1); spare.send = () => spare.close() }`)
	})
	waitShown()

	waitEqual(p, "the number of open sockets", 1, open)
	p.Click("Sign out")
	waitEqual(p, "the number of open sockets after signing out", 0, open)
}
