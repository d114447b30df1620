package team

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// offerSpare says hello, and reports whether the node lets the socket wait.
func offerSpare(node *rig.Server, secret string) (tab *rig.Tab, waits bool) {
	tab = node.Dial()
	tab.Send(helloWith(secret))
	tab.Send(api.Request{Type: "ping"})
	tab.Wait("the ping is answered", func(v *rig.View) bool { waits = v.Pongs > 0; return waits || v.End != nil })
	return tab, waits
}

func TestSpareSockets(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ctx := t.Context()
	spare := func(node *rig.Server, secret string) *rig.Tab {
		t.Helper()
		tab, waits := offerSpare(node, secret)
		rig.WantEqual(t, "whether the socket may wait", waits, true)
		return tab
	}
	wantNoPlace := func(what string, node *rig.Server, secret string) {
		t.Helper()
		_, waits := offerSpare(node, secret)
		rig.WantEqual(t, "whether there is a place for "+what, waits, false)
	}
	closed := func(v *rig.View) bool { return v.Closed }

	o.a.AddMachine("other", o.machine.Tmux)
	kept, drained := spare(o.a, issue(t, o.a, "kept", access.Viewer)), spare(o.b, o.a.API.Key)
	spares := map[string]*rig.Tab{}
	for _, name := range []string{"revoked", "narrowed", "expired"} {
		spares[name] = spare(o.a, issue(t, o.a, name, access.Operator))
	}
	link := o.share(t, o.a.API.Key, 60).Token
	wantNoPlace("a link", o.a, link)
	late := o.a.Dial()
	late.Send(helloWith(link))

	rig.Must(o.a.API.RevokeKey(ctx, "revoked"))(t)
	rig.Must(o.a.API.ChangeKey(ctx, "narrowed", access.KeySpec{Machines: []string{"other"}}))(t)
	rig.Must(o.DB.Pool().Exec(ctx, `UPDATE keys SET expires_at = now() WHERE name = 'expired'`))(t)

	greedy := issue(t, o.a, "greedy", access.Viewer)
	var last *rig.Tab
	for range api.MaxSparesOfKey {
		last = spare(o.b, greedy)
	}
	wantNoPlace("one more of the key's", o.b, greedy)
	last.Close()
	rig.Eventually(t, "its place is free", func() bool { _, waits := offerSpare(o.b, greedy); return waits })
	for range api.MaxSpares - api.MaxSparesOfKey - 1 {
		spare(o.b, o.a.API.Key)
	}
	wantNoPlace("one more at the node", o.b, o.a.API.Key)

	o.a.CLI("", "drain", o.b.Name).Succeeds()
	drained.Wait("a drained node has sent its spare away", closed)
	wantNoPlace("any at a drained node", o.b, o.a.API.Key)

	late.Wait("a socket without a place has run out of time", closed)
	kept.Send(attachTo(o))
	kept.WaitLive()
	for name, code := range map[string]problem.Code{"revoked": problem.Unauthenticated, "narrowed": problem.NotFound, "expired": problem.Unauthenticated} {
		spares[name].Send(attachTo(o))
		spares[name].WaitEnd(code)
	}
}
