package peers

import (
	"testing"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

type owlmux struct {
	entrance *rig.Server
	machine  *rig.Machine
}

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
	machine, link := owner.AddMachine("box", tmux), r.link(b, owner.API.URL.Host, r.machine)
	machine.ServerURL = "http://" + link.Addr
	machine.Connect()
	return &owlmux{entrance, machine}, link
}

func (o *owlmux) address() string { return o.entrance.API.URL.Host }

func (o *owlmux) open(p *browser.Page, url string) {
	p.Navigate(url)
	p.EnterKey(o.entrance.API.Key)
	p.OpenSession(session)
	p.TakeControl()
}
