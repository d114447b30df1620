package qualification

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

// The page's side of these failures is in package browser.

func TestPrivateDatabaseAndServerRecoverFromKill(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", "")
	session := s.Session(machine, "work").Identity
	tab := s.Open(machine, session)
	tab.TakeOver(0, 0)

	// The server restarts its own PostgreSQL, well within the lease.
	rig.KillPostgres(t, s.Data)
	s.WaitFor("PostgreSQL is back")
	s.WaitOnline(machine, 0)
	tab.Type(pane, "1")
	rig.WaitReceived(t, received, "1")

	s.Kill()
	tab.Wait("the socket closes", func(v *rig.View) bool { return v.Closed })
	s.Start()
	rig.WantEqual(t, "epoch, with no wait for the old lease", s.Machine(machine).Epoch, 2)
	rig.WantEqual(t, "nodes", len(rig.Must(s.API.Nodes(t.Context()))(t)), 1)
	tab = s.Open(machine, session)
	tab.WaitControl(workspace.Free)
	tab.TakeOver(0, 0)
	tab.Type(pane, "2")
	rig.WaitReceived(t, received, "12")
}

// tmux keeps a control client whose output it cannot deliver, and stops the program for it.
func TestCutLinkLeavesABusyProgramRunning(t *testing.T) {
	t.Run("fast", func(t *testing.T) { cutUnderAFlood(t, rig.Distance{}) })
	t.Run("through a valve", func(t *testing.T) { cutUnderAFlood(t, rig.Distance{Rate: 1 << 20}) })
}

func cutUnderAFlood(t *testing.T, distance rig.Distance) {
	s := rig.NewServer(t)
	tmux := rig.NewTmux(t)
	pane := tmux.NewSession("count", "read go; "+rig.Counter)
	m := s.AddMachine("m", tmux)
	m.ServerURL = "http://" + rig.NewFarLink(t, s.API.URL.Host, distance)
	m.Connect()
	tab := s.Attach("m", "count")

	// A flood that began earlier would have been paused.
	m.Relay.Signal(syscall.SIGSTOP)
	tmux.Run("send-keys", "-t", pane, "Enter")
	tmux.WaitFor(pane, ">\n<")
	last, looks := "", 0
	rig.Eventually(t, "the output has backed up, or tmux buffers it", func() bool {
		before := last
		last, looks = tmux.Screen(pane), looks+1
		return last == before || looks == 100
	})
	m.Relay.Kill()
	tab.WaitEnd(problem.Unreachable)
	rig.Eventually(t, "our client has left", func() bool { return tmux.Clients() == 0 })
	last = tmux.Screen(pane)
	rig.Eventually(t, "the program goes on", func() bool { return tmux.Screen(pane) != last })
}

func TestFrozenNodeWritesNothingAfterALateRenewal(t *testing.T) {
	db := rig.NewPostgres(t)
	s := rig.NewServer(t, append([]string{"--database-url", db.URL}, rig.ShortLease...)...)
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	m := s.AddMachine("m", tmux)
	link := rig.NewProxy(t, "tcp", s.API.URL.Host)
	m.ServerURL = "http://" + link.Addr
	m.Connect()
	tab := s.Attach("m", "work")
	tab.TakeOver(0, 0)
	tab.Type(pane, "early")
	rig.WaitReceived(t, received, "early")

	// PostgreSQL grants a renewal, and the node freezes before it hears.
	db.Hold()
	rig.Eventually(t, "a renewal's reply is held", func() bool { _, held := db.Replies(); return held > 0 })
	s.Signal(syscall.SIGSTOP)
	// The relay cannot dial again to muddle the count.
	m.Relay.Signal(syscall.SIGSTOP)
	pool := db.Pool()
	rig.Eventually(t, "the lease has run out", func() (expired bool) {
		rig.Check(t, pool.QueryRow(t.Context(), `SELECT bool_and(expires_at < clock_timestamp()) FROM incarnations`).Scan(&expired))
		return expired
	})

	// It wakes to a good reply and to waiting keys.
	sent, _ := link.Replies()
	for range 50 {
		tab.Type(pane, "late")
	}
	db.Release()
	s.Signal(syscall.SIGCONT)
	tab.WaitEnd(problem.TemporarilyUnavailable)
	s.WaitFor("new lease obtained")
	sentAfter, _ := link.Replies()
	rig.WantEqual(t, "bytes written toward the Machine after the deadline", sentAfter-sent, 0)

	m.Relay.Signal(syscall.SIGCONT)
	s.WaitOnline("m", 1)
	rig.Check(t, s.API.Send(t.Context(), "m", "work", []byte("!"), false))
	rig.WaitReceived(t, received, "early!")
}

func TestNodeWithoutItsDatabaseFencesAndReturns(t *testing.T) {
	db := rig.NewPostgres(t)
	s, machine, tmux := local(t, append([]string{"--database-url", db.URL}, rig.ShortLease...)...)
	tmux.NewShell("work")
	tab := s.Attach(machine, "work")

	db.Kill()
	s.CLI("", "machines", "list").Fails("temporarily_unavailable", "PostgreSQL")
	tab.WaitEnd(problem.TemporarilyUnavailable)
	for path, want := range map[string]int{"/health": http.StatusOK, "/ready": http.StatusServiceUnavailable} {
		status, _ := get(t, s.URL+path, "")
		rig.WantEqual(t, path, status, want)
	}
	db.Start()
	s.WaitOnline(machine, 1)
	s.Attach(machine, "work")
}
