package qualification

import (
	"fmt"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestTabsThatCloseDuringAttachLeaveNothing(t *testing.T) {
	const sessionCount = 40
	s, machine, tmux := local(t)
	for i := range sessionCount {
		tmux.NewSession(fmt.Sprint("s", i), "cat")
	}
	pid := tmux.PID()
	sessions := rig.Must(s.API.Sessions(t.Context(), machine))(t)
	idle := countGoroutines(t, s)

	for i := range rig.Rounds(200) {
		tab := s.Open(machine, sessions[i%sessionCount].Identity)
		// Each closes at another stage.
		time.Sleep(time.Duration(i%13) * time.Millisecond)
		tab.Close()
	}
	// This attach has waited behind all the others.
	s.Attach(machine, "s39").Close()
	rig.Eventually(t, "every client has left", func() bool { return tmux.Clients() == 0 })
	// What may remain is warm: a few SSH connections and idle shells.
	rig.Eventually(t, "the goroutines are gone", func() bool { return countGoroutines(t, s) < idle+60 })
	rig.WantEqual(t, "the tmux server", tmux.PID(), pid)
}
