package browser

import (
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestDrainAndFenceFromThePage(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 3)
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	pane, received := tmux.NewRecorder("work", "")
	relays := newBalancer(t, a)
	machine := a.AddMachine("attic", tmux)
	machine.ServerURL = relays.URL
	machine.Connect()
	p := SignIn(t, c, Desktop)

	typed := ""
	work := func(keys string) {
		t.Helper()
		p.TakeControl()
		p.WaitScreen(tmux, pane, "recording")
		p.Type(keys)
		typed += keys
		waitEqual(p, "what the pane received", typed, received)
	}
	// A phone's tab leaves no room for this link.
	showNodes := func() {
		p.Click("Machines")
		p.Click("Nodes")
	}
	p.WaitText("owner node a")
	p.OpenSession("work")
	work("via a.")

	showNodes()
	waitNode(p, "a", "serving", "Machines\n1", "Peer address\n127.0.0.1:")
	p.WaitFor("button", "Writer work attic")

	for _, step := range []struct {
		verb, name, during, after, advice string
		node, heir                        *rig.Server
	}{
		{"Drain", "a", "draining", "drained", "restart it to make it serve again", a, b},
		{"Fence", "b", "fenced", "fenced", "gets no new lease", b, c},
	} {
		relays.use(step.heir)
		showNodes()
		p.Click(step.verb + " " + step.name)
		waitWithin(p, "dialog", "Tabs on its 1 Machine detach", "tmux sessions are not affected", "stays out until it is restarted")
		waitTextGone(p, "last serving node")

		// The node cannot hear its orders yet, so the progress stays to be seen.
		step.node.DB.Hold()
		p.Click(step.verb)
		waitNode(p, step.name, step.during, "1 of 1 Machine still to leave")
		p.WaitFor("progressbar", "Machines that have left "+step.name)
		step.node.DB.Release()
		waitNode(p, step.name, step.after, "Machines\n0", step.advice)

		p.Click("Detached work attic")
		p.Click("Reattach")
		work("after " + step.verb + ".")
		// The rest happens on a phone.
		p.Resize(Phone)
	}

	showNodes()
	waitNode(p, "c", "serving", "Machines\n1")
	if width := Eval[int64](p, `() => document.querySelector(".nodes-page").scrollWidth`); width != Phone.Width {
		t.Fatalf("the Nodes page is %d pixels wide on a phone", width)
	}
	p.Click("Fence c")
	p.WaitFor("heading", "This is the last serving node")
	p.Click("Fence")
	waitNode(p, "c", "fenced", "Machines\n0")
	p.Click("Machines")
	p.WaitFor("heading", "Temporarily unavailable")
}

func TestWithdrawalsArePendingWhileTheOwnerIsAway(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 2)
	owner := cluster.Nodes[0]
	owner.NewMachine("attic", tmux)
	owner.NewMachine("cellar", tmux)
	p := SignIn(t, cluster.Nodes[1], Desktop)
	owner.Kill()

	confirm := func(machine, verb string) {
		t.Helper()
		p.Click(machine)
		p.WaitFor("heading", machine)
		p.Click("Machine actions")
		p.Click(verb)
		p.WaitFor("dialog", verb+" "+machine+"?")
		p.Click(verb)
	}
	confirm("attic", "Re-enroll")
	waitWithin(p, "dialog", "Re-enrollment is pending", "node a")
	p.Click("Close")
	confirm("cellar", "Remove")
	p.WaitFor("heading", "Removal of cellar is pending")

	p.Click("Nodes")
	waitNode(p, "a", "serving", "not confirmed closing 2 Machines")
	p.Click("Machines")
	p.WaitFor("heading", "Removal of cellar is pending")
	p.WaitFor("heading", "Re-enrollment of attic is pending")

	expireLease(t, cluster, "a")
	waitTextGone(p, "is pending")
	p.Click("Nodes")
	waitNode(p, "a", "expired", "Its lease ran out")
}
