package qualification

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

func BenchmarkPaneWait(b *testing.B) {
	s, machine, tmux := local(b)
	pane := tmux.NewShell("work")
	tty := rig.Must(os.OpenFile(tmux.Format(pane, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0))(b)
	defer tty.Close()
	round := 0
	next := func() workspace.WaitRequest {
		round++
		return workspace.WaitRequest{Target: pane, Pattern: fmt.Sprintf("^round %d$", round), Timeout: 60}
	}

	rig.Measure(b, "send, then wait for the answer", nil, func() {
		request := next()
		request.SinceSend = true
		rig.Check(b, s.API.Send(b.Context(), machine, pane, fmt.Appendf(nil, "echo round %d\n", round), false))
		rig.WantEqual(b, "the outcome", rig.Must(s.API.Wait(b.Context(), machine, request))(b).Outcome, workspace.Matched)
	})
	rig.Sample(b, "output to return, in a long wait", func() time.Duration {
		request, printed := next(), make(chan time.Time, 1)
		// By then the wait looks least often. The output falls anywhere between two looks.
		time.AfterFunc(1500*time.Millisecond+time.Duration(round*37%100)*time.Millisecond, func() {
			printed <- time.Now()
			_, _ = fmt.Fprintf(tty, "\nround %d\n", round)
		})
		rig.WantEqual(b, "the outcome", rig.Must(s.API.Wait(b.Context(), machine, request))(b).Outcome, workspace.Matched)
		return time.Since(<-printed)
	})
}

func BenchmarkOverview(b *testing.B) {
	s, machine, tmux := local(b)
	created := 0
	for _, sessions := range []int{20, 200} {
		for ; created < sessions; created++ {
			tmux.NewSession(fmt.Sprint(created), "while read line; do seq 30; done")
		}
		read := func() {
			rig.WantEqual(b, "sessions", len(rig.Must(s.API.Overview(b.Context(), machine))(b).Sessions), sessions)
		}
		// A reading serves for a second.
		lapse := func() { time.Sleep(1100 * time.Millisecond) }
		var wake []string
		for i := range sessions {
			wake = append(wake, "send-keys", "-t", fmt.Sprint("%", i), "Enter", ";")
		}
		rig.Measure(b, fmt.Sprint(sessions, " busy sessions"), func() { tmux.Run(wake...); lapse() }, read)
		rig.Measure(b, fmt.Sprint(sessions, " idle sessions"), lapse, read)
	}
}
