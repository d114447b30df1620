package team

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestConcurrentOpensMeetALimitExactly(t *testing.T) {
	t.Parallel()
	const opens, limit = 200, 10
	c, tmux := rig.NewCluster(t, 3), rig.NewTmux(t)
	tmux.NewShell("work")
	for _, node := range c.Nodes {
		c.NewMachine(node, node.Name, tmux)
	}
	first := c.Nodes[0]
	work := first.Session("a", "work").Identity

	// admitted sends each open through a node in turn, and keeps those that get in until all are answered.
	admitted := func(key string, machine func(int) string) (count int) {
		tabs, start := make([]*rig.Tab, opens), make(chan struct{})
		var asking sync.WaitGroup
		for i := range tabs {
			asking.Go(func() {
				<-start
				for refusal := problem.TemporarilyUnavailable; refusal != "" && refusal != problem.LimitReached; {
					tabs[i] = c.Nodes[i%3].Dial()
					tabs[i].Ask(key, machine(i), work)
					tabs[i].Wait("it opens or ends", func(v *rig.View) bool {
						if refusal = ""; v.End != nil {
							refusal = v.End.Code
						}
						return v.End != nil || v.Layout != nil
					})
				}
			})
		}
		close(start)
		asking.Wait()
		for _, tab := range tabs {
			tab.Look(func(v *rig.View) {
				if v.End == nil {
					count++
				}
			})
		}
		rig.WantEqual(t, "listed", len(rig.Must(first.API.Attachments(t.Context()))(t)), count)
		for _, tab := range tabs {
			tab.Close()
		}
		rig.Eventually(t, "their places are free", func() bool { return len(rig.Must(first.API.Attachments(t.Context()))(t)) == 0 })
		return count
	}

	key := issue(t, first, "ann", access.Viewer)
	first.CLI("", "keys", "change", "ann", "--max-attachments", fmt.Sprint(limit)).Succeeds()
	rig.WantEqual(t, "of one key, at three owners", admitted(key, func(i int) string { return c.Nodes[i/3%3].Name }), limit)
	first.CLI("", "limits", "--per-machine", fmt.Sprint(limit)).Succeeds()
	rig.WantEqual(t, "of one Machine", admitted(first.API.Key, func(int) string { return "b" }), limit)
}

func TestLimitsEndTheAttachmentAndNotTheSession(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.ShortLease...)
	ctx, pool := t.Context(), o.DB.Pool()
	o.a.CLI("", "limits", "--idle-timeout", "1h", "--max-duration", "1d").Succeeds()
	age := func(t *testing.T, actor, columns string) {
		rig.Must(pool.Exec(ctx, `UPDATE attachments SET `+columns+` WHERE actor = $1`, actor))(t)
	}

	t.Run("output does not keep it from being idle, and a link is never idle", func(t *testing.T) {
		key := issue(t, o.a, "away", access.Operator)
		tab, guest := o.watch(t, o.b, key), o.watch(t, o.b, o.share(t, key, 0).Token)
		o.a.In(t).CLI("", "keys", "change", "away", "--idle-timeout", "1s").Succeeds()
		tmux := o.machine.Tmux.In(t)
		tmux.Run("split-window", "-d", "-t", "work", "while :; do date; sleep 0.1; done")
		wantEnding(tab, attachments.Idle)
		tmux.Run("kill-pane", "-a", "-t", o.pane)
		age(t, "away", `started_at = now() - interval '2 days'`)
		wantEnding(guest, attachments.MaxDuration)
	})

	t.Run("typing does, and each byte is counted once", func(t *testing.T) {
		tab := o.watch(t, o.b, issue(t, o.a, "busy", access.Operator))
		tab.TakeOver(0, 0)
		age(t, "busy", `active_at = now() - interval '50 minutes'`)
		tab.Type(o.pane, "hello")
		tab.Paste(o.pane, " there")
		rig.WaitReceived(t, o.received, "hello there")
		rig.Eventually(t, "it is active again", func() (active bool) {
			rig.Check(t, pool.QueryRow(ctx, `SELECT bytes_in = 11 AND active_at > now() - interval '10 minutes' FROM attachments WHERE actor = 'busy'`).Scan(&active))
			return active
		})
		age(t, "busy", `active_at = now() - interval '61 minutes'`)
		wantEnding(tab, attachments.Idle)
		end := endings(t, o.a, "busy", 1)[0]
		tab.Look(func(v *rig.View) {
			rig.WantEqual(t, "the entry", fmt.Sprint(end.Why, end.Machine, end.In, end.Out, end.Duration > 0), fmt.Sprint("limit/idle", "m", 11, v.Bytes, true))
		})
	})

	t.Run("guests use up nothing of their host's", func(t *testing.T) {
		key := issue(t, o.a, "host", access.Operator)
		o.a.In(t).CLI("", "limits", "--per-machine", "4", "--per-key", "1").Succeeds()
		link := o.share(t, key, 0).Token
		o.watch(t, o.a, link)
		o.watch(t, o.b, link)
		o.ask(t, o.b, link).WaitEnd(problem.LimitReached)
		o.watch(t, o.a, key)
		o.ask(t, o.b, key).WaitEnd(problem.LimitReached)
		o.watch(t, o.b, o.a.API.Key)
		rig.Eventually(t, "one who keeps opening the link is slowed", func() (slowed bool) {
			guest := o.ask(t, o.a, link)
			guest.Wait("it is refused", func(v *rig.View) bool {
				slowed = v.End != nil && v.End.Code == problem.RateLimited
				return v.End != nil
			})
			return slowed
		})
	})

	t.Run("the Machine's report, a drain and a node's death each end one", func(t *testing.T) {
		o.a.In(t).CLI("", "limits", "--per-machine", "100", "--per-key", "100").Succeeds()
		key, tmux := issue(t, o.a, "fated", access.Viewer), o.machine.Tmux.In(t)
		tmux.NewShell("brief")
		brief := o.b.In(t).Dial()
		brief.Ask(key, "m", o.a.Session("m", "brief").Identity)
		brief.WaitLive()
		tmux.Run("kill-session", "-t", "brief")
		brief.WaitEnd(problem.Ended)
		rig.WantEqual(t, "reason", endings(t, o.b, "fated", 1)[0].Why, "session/ended")

		o.watch(t, o.b, key)
		epoch := o.b.Machine("m").Epoch
		o.a.Interrupt()
		rig.WantEqual(t, "reason", endings(t, o.b, "fated", 2)[0].Why, "fence/drain")
		o.a.Start()
		o.a.WaitOnline("m", epoch)
		o.watch(t, o.b, key)
		o.a.Kill()
		rig.WantEqual(t, "reason", endings(t, o.b, "fated", 3)[0].Why, "node_died/lease_expired")
	})
	rig.WantEqual(t, "sessions", strings.TrimSpace(o.machine.Tmux.Run("list-sessions", "-F", "#{session_name}")), "work")
}
