package qualification

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
)

var goroutines = regexp.MustCompile(`(?m)^go_goroutines (\d+)`)

func countGoroutines(t *testing.T, s *rig.Server) int {
	_, metrics := get(t, s.URL+"/metrics", s.API.Key)
	return rig.Must(strconv.Atoi(goroutines.FindStringSubmatch(metrics)[1]))(t)
}

// Sessions outnumber the workers' reach, so that control clients really come and go
// while other workers paste, which is what crashes tmux during an attach.
func TestOverlappingUseLeavesTmuxAlive(t *testing.T) {
	const workers, sessionCount = 8, 40
	s, machine, tmux := local(t)
	for i := range sessionCount {
		tmux.NewSession(fmt.Sprint("s", i), "exec cat >/dev/null")
	}
	tmux.Run("set-hook", "-g", "client-attached", "set -gF @attaches '#{e|+:#{?@attaches,#{@attaches},0},1}'")
	pid := tmux.Format("s0", "#{pid}")
	sessions := rig.Must(s.API.Sessions(t.Context(), machine))(t)
	idle := countGoroutines(t, s)

	operate := func(random *rand.Rand, n int) error {
		// The window of sessions in use slides on, leaving clients to linger and detach.
		session := sessions[(n/25+random.IntN(4))%sessionCount]
		switch random.IntN(6) {
		case 0:
			s.Open(machine, session.Identity).Close()
		case 1:
			_, err := s.API.Capture(t.Context(), machine, session.Name, 0)
			return err
		case 2:
			return s.API.Send(t.Context(), machine, session.Name, []byte("x\r"), true)
		default:
			useTab(s, machine, session.Identity)
		}
		return nil
	}
	var next atomic.Int64
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for n := next.Add(1); n <= int64(rig.Either(400, 10_000)); n = next.Add(1) {
				if err := operate(random, int(n)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	rig.Check(t, group.Wait())

	rig.Eventually(t, "every client has left", func() bool { return tmux.Clients() == 0 })
	rig.WantEqual(t, "the tmux server", tmux.Format("s0", "#{pid}"), pid)
	rig.WantEqual(t, "sessions", len(strings.Fields(tmux.Run("list-sessions", "-F", "x"))), sessionCount)
	// What may remain is warm: a few SSH connections and idle shells.
	rig.Eventually(t, "the goroutines are gone", func() bool { return countGoroutines(t, s) < idle+100 })
	t.Logf("%s control clients attached", tmux.Format("s0", "#{@attaches}"))
}

func useTab(s *rig.Server, machine string, session tmuxhost.Identity) {
	tab := s.Open(machine, session)
	defer tab.Close()
	tab.WaitLive()
	var pane string
	tab.Look(func(v *rig.View) { pane = v.Layout.Panes[0].ID.String() })
	tab.Send(api.Request{Type: "take", TakeOver: true, Cols: 90, Rows: 30})
	tab.Paste(pane, "pasted\n")
	tab.Send(api.Request{Type: "ping"})
	tab.Wait("the paste is handled", func(v *rig.View) bool { return v.Pongs == 1 })
}
