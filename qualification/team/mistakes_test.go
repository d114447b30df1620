package team

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMistakesDoNoHarm(t *testing.T) {
	t.Parallel()
	s, tmux, ctx := rig.NewServer(t), rig.NewTmux(t), t.Context()
	tmux.NewShell("work")
	s.NewMachine("m", tmux)
	s.AddMachine("other", tmux)
	key := issue(t, s, "ada", access.Viewer, "m")

	t.Run("a variable that was meant for another command", func(t *testing.T) {
		env := []string{
			"OWLMUX_DATA=" + s.Data, "OWLMUX_MACHINE=other", "OWLMUX_USER=bob", "OWLMUX_ROLE=admin", "OWLMUX_PROXY=true",
			"OWLMUX_PROXY_ONLY=true", "OWLMUX_IDLE_TIMEOUT=1s", "OWLMUX_LIMITS_PER_KEY=7",
		}
		run := func(args ...string) string { return rig.Run(t, env, "", "owlmux-server", args...).Succeeds() }
		before := s.Machine("other")
		run("keys", "change", "ada", "--expires-in", "30d")
		run("machines", "reenroll", "other")
		run("limits")
		me := rig.Must(holding(s, key).Me(ctx))(t)
		rig.WantEqual(t, "the key", fmt.Sprintln(me.Role, me.Proxy, me.Machines[0].Name), "viewer false m\n")
		rig.WantEqual(t, "the Machine", s.Machine("other"), before)
		rig.WantEqual(t, "the idle timeout", *rig.Must(s.API.Limits(ctx))(t).IdleTimeout, 0)
		rig.WantEqual(t, "its own variable", *rig.Must(s.API.Limits(ctx))(t).PerKey, 7)
		s.In(t).CLI("", "keys", "change", "ada").Fails("nothing to change")
		rig.WantEqual(t, "the audit is whole", strings.Contains(run("audit"), "key.add"), true)
	})

	t.Run("an expiry of no time is not taken for never", func(t *testing.T) {
		s.In(t).CLI("", "keys", "change", "ada", "--expires-in", "0s").Fails(`"never"`)
		s.In(t).CLI("", "keys", "change", "ada", "--expires-in", "Never").Succeeds()
		rig.WantEqual(t, "it expires", rig.Must(holding(s, key).Me(ctx))(t).ExpiresAt != nil, false)
	})

	t.Run("a leaked secret, given in place of a name, stays out of the URL", func(t *testing.T) {
		link := printed[struct{ URL string }](t, s, "links", "add", "m", "work")
		s.In(t).CLI("", "keys", "revoke", key).Fails("whoami")
		s.In(t).CLI("", "links", "revoke", link.URL).Fails("whoami")
	})

	t.Run("a Machine's old name finds what happened under its new one", func(t *testing.T) {
		s.In(t).CLI("", "machines", "rename", "other", "second").Succeeds()
		s.In(t).CLI("", "machines", "rename", "second", "third").Succeeds()
		s.In(t).CLI("", "machines", "remove", "third").Succeeds()
		for _, name := range []string{"Other", "second", "third"} {
			entries := rig.Must(s.API.Audit(ctx, audit.Filter{Machine: name}))(t)
			rig.WantEqual(t, name, entries[0].Action+" "+entries[len(entries)-1].Action, "machine.remove machine.add")
		}
	})

	t.Run("a script that waits without end leaves room for others", func(t *testing.T) {
		look := workspace.WaitRequest{Target: "work", Pattern: "never printed"}
		long, ada := look, holding(s, key)
		long.Timeout = 3600
		waiting, stop := context.WithCancel(ctx)
		var waits sync.WaitGroup
		for range 32 {
			waits.Go(func() { _, _ = ada.Wait(waiting, "m", long) })
		}
		rig.Eventually(t, "its next is refused", func() bool {
			s.In(t).WaitWaits(32)
			_, err := ada.Wait(ctx, "m", look)
			return problem.Is(err, problem.TooLarge)
		})
		rig.Must(s.API.Wait(ctx, "m", look))(t)
		stop()
		waits.Wait()
		rig.Eventually(t, "it may wait again", func() bool {
			_, err := ada.Wait(ctx, "m", look)
			return err == nil
		})
	})
}
