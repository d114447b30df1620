package peers

import (
	"testing"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

const machineName, firstPane = "box", "%0"

type owlmux struct{ entrance *rig.Server }

// startOwlMux with hop has the browser enter at a node that does not own the Machine.
func startOwlMux(b *testing.B, tmux *rig.Tmux, r route, hop bool) (*owlmux, *rig.Link) {
	var entrance, owner *rig.Server
	if hop {
		// With no address to advertise, nodes reach each other past the rig's proxy.
		nodes := rig.NewCluster(b, 2, "--log-level", "info", "--peer-advertise", "").Nodes
		entrance, owner = nodes[0], nodes[1]
	} else {
		owner = rig.NewServer(b, "--log-level", "info")
		entrance = owner
	}
	machine, link := owner.AddMachine(machineName, tmux), r.link(b, owner.API.URL.Host, r.machine)
	machine.ServerURL = "http://" + link.Addr
	machine.Connect()
	return &owlmux{entrance}, link
}

func (o *owlmux) address() string { return o.entrance.API.URL.Host }

func (o *owlmux) open(p *browser.Page, url string) {
	p.Navigate(url)
	p.EnterKey(o.entrance.API.Key)
	p.OpenSession(session)
	p.TakeControl()
}

func (o *owlmux) leave(p *browser.Page) (choose func()) {
	p.Click("Close " + session)
	p.WaitFor("button", session)
	return func() { p.Click(session) }
}

func (o *owlmux) watch(url string) viewer {
	far := *o.entrance
	far.URL = url
	tab := far.Attach(machineName, session)
	return viewer{await: func(text string) { tab.WaitText(firstPane, text) }, close: tab.Close}
}

func (o *owlmux) pid() int { return o.entrance.PID() }
