package browser

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

const (
	attach     = "GET /api/v1/attach"
	addMachine = "POST /api/v1/machines"
)

func pathOfAttic(node *rig.Server) string {
	return "/api/v1/machines/" + node.Machine("attic").ID.String()
}

func newSessionOn(node *rig.Server) string { return "POST " + pathOfAttic(node) + "/sessions" }

func countSessions(tmux *rig.Tmux) int {
	return len(strings.Fields(tmux.Run("list-sessions", "-F", "x")))
}

func submitMachine(p *Page, name string) {
	p.t.Helper()
	p.Click("Add Machine")
	p.Fill("Name", name)
	p.Fill("Account", "ada")
	p.Click("Continue")
}

func TestOwnerDiesUnderKeysAndACommand(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 2)
	owner, other := cluster.Nodes[0], cluster.Nodes[1]
	_, received := tmux.NewRecorder("work", "")
	_, relay := cluster.NewMachine(owner, "attic", tmux)
	p, front := signInThrough(t, other)
	p.OpenSession("work")
	p.TakeControl()
	p.Type("before ")
	waitEqual(p, "what the pane received", "before ", received)

	relay.Hold()
	p.Type("in flight ")
	relay.Cut()
	relay.Release()
	waitWithin(p, ".detached", "last keys may not have arrived")
	p.Click("Reattach")
	p.TakeControl()

	// The hook keeps tmux from finishing its answer, once the session exists.
	tmux.Run("set-hook", "-g", "after-new-session", "wait-for answer")
	epoch := other.Machine("attic").Epoch
	p.Click("Machines")
	p.Click("New session")
	waitEqual(p, "the number of sessions", 2, func() int { return countSessions(tmux) })
	owner.Kill()
	tmux.Run("wait-for", "-S", "answer")
	relay.Redirect(other.API.URL.Host)
	p.WaitFor("heading", "Outcome unknown")
	p.WaitFor("heading", "Owner node unreachable")
	p.Click("Show nodes")
	waitNode(p, "a", "serving", "Machines\n1")

	p.Click("Detached work attic")
	waitWithin(p, ".detached", "Owner node unreachable", "last keys may not have arrived", "Show nodes")
	p.Type("lost ")
	p.WaitText("Not sent")

	// What is left of the lease is beyond the budget, so one attempt is all.
	front.detour(attach)
	p.Click("Reattach")
	waitEqual(p, "the number of attempts", 1, func() int { return len(front.seen(attach)) })
	p.WaitFor("button", "Detached work attic")

	expireLease(t, cluster, "a")
	other.WaitOnline("attic", epoch)
	p.Click("Reattach")
	p.TakeControl()
	p.Type("after")
	waitEqual(p, "what the pane received", "before after", received)
	front.requireSeen(t, attach, 2)
	front.requireSeen(t, newSessionOn(other), 1)
	if sessions := countSessions(tmux); sessions != 2 {
		t.Fatalf("there are %d sessions", sessions)
	}
}

func TestOnlyWhatWasRefusedIsRepeated(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 2)
	node, cutOff := cluster.Nodes[0], cluster.Nodes[1]
	tmux.NewShell("work")
	node.NewMachine("attic", tmux)
	// Without its database, this node refuses everything, with a retry_after of a second.
	cutOff.DB.Redirect("")
	defer cutOff.Kill()
	page, front := signInThrough(t, node)
	refuse, newSession := forwardTo(cutOff), newSessionOn(node)

	t.Run("a refused change and a refused first attach", func(t *testing.T) {
		p, seen := page.In(t), make(chan struct{})
		front.detour(newSession, refuse)
		front.detour(attach, refuse, after(seen, forwardTo(node)))
		p.Click("New session")
		waitWithin(p, ".detached", "Temporarily unavailable", "Trying")
		close(seen)
		p.WaitFor("button", "You have control")
		for _, request := range []string{newSession, attach} {
			front.requireSeen(t, request, 2)
			if times := front.seen(request); times[1].Sub(times[0]) < time.Second {
				t.Fatalf("%s was repeated after %v, before its retry_after", request, times[1].Sub(times[0]))
			}
		}
		p.Click("Machines")
	})

	t.Run("cancelling ends the attempts, and so does the budget", func(t *testing.T) {
		p, cancelled := page.In(t), make(chan struct{})
		remove := "DELETE " + pathOfAttic(node)
		front.detour(remove, after(cancelled, refuse))
		p.Click("Machine actions")
		p.Click("Remove")
		p.WaitFor("dialog", "Remove attic?")
		p.Click("Remove")
		p.Click("Cancel")
		close(cancelled)

		// A fifth attempt would succeed. Running out takes longer than the pause before a second removal.
		front.detour(addMachine, slices.Repeat([]http.Handler{refuse}, 4)...)
		submitMachine(p, "cellar")
		waitWithin(p, "dialog", "Temporarily unavailable", "Continue")
		p.Click("Cancel")
		front.requireSeen(t, remove, 1)
	})

	t.Run("a proxy's error page in a dialog", func(t *testing.T) {
		p := page.In(t)
		front.detour(addMachine, loseReply(node, badGateway))
		submitMachine(p, "cellar")
		waitWithin(p, "dialog", "Outcome unknown", "HTTP 502", "Now: cellar is listed")
		if p.Has("button", "Continue") {
			t.Fatal("the dialog offers to send it again")
		}
		p.Click("Close")
		front.requireSeen(t, addMachine, 1)
	})

	// Chromium resends this one by itself, if the connection had been used before.
	t.Run("a connection that breaks before the reply", func(t *testing.T) {
		p, before := page.In(t), countSessions(tmux)
		front.detour(newSession, loseReply(node, hangUp))
		p.Click("New session")
		p.WaitFor("heading", "Outcome unknown")
		if made := countSessions(tmux) - before; made != 1 {
			t.Fatalf("%d requests made %d sessions", len(front.seen(newSession)), made)
		}
	})

	t.Run("a proxy's error page in the chooser", func(t *testing.T) {
		p := page.In(t)
		front.detour(newSession, loseReply(node, badGateway))
		p.Fill("Session name", "unsure")
		p.Click("New session")
		waitWithin(p, ".alert", "Outcome unknown", "HTTP 502")
		p.WaitFor("button", "unsure")
		front.requireSeen(t, newSession, 1)
	})
}
