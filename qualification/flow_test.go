package qualification

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/rig"
)

// What the links carry is counted here, not timed.

const slowRate = 2_000_000 / 8

// farMachine connects a Machine through a link, and counts the bytes that have come from it.
func farMachine(t *testing.T, distance rig.Distance) (s *rig.Server, tmux *rig.Tmux, carried *atomic.Int64) {
	s, tmux, carried = rig.NewServer(t), rig.NewTmux(t), new(atomic.Int64)
	near := rig.NewProxy(t, "tcp", s.API.URL.Host)
	near.Tap(func() rig.Tap {
		return func(isReply bool, bytes []byte) {
			if !isReply {
				carried.Add(int64(len(bytes)))
			}
		}
	})
	m := s.AddMachine("far", tmux)
	m.ServerURL = "http://" + rig.NewFarLink(t, near.Addr, distance)
	m.Connect()
	return s, tmux, carried
}

func pictureCount(tab *rig.Tab, pane string) (n int) {
	tab.Look(func(v *rig.View) { n = len(v.Pictures[pane]) })
	return n
}

func settle(tab *rig.Tab) {
	var pongs int
	tab.Look(func(v *rig.View) { pongs = v.Pongs })
	tab.Send(api.Request{Type: "ping"})
	tab.Wait("it has all that was sent", func(v *rig.View) bool { return v.Pongs > pongs })
}

func TestAFloodIsSkippedAndLosesNothing(t *testing.T) {
	const lines = 100_000
	s, tmux, carried := farMachine(t, rig.Distance{})
	tmux.NewShell("first")
	tmux.Run("set", "-g", "history-limit", fmt.Sprint(2*lines))
	pane := tmux.NewSession("s", fmt.Sprintf(`read go; seq -f '%%50.0f is a line of a long build log' %d; %s`, lines, rig.SlowCounter))
	tab := s.Attach("far", "s")
	tab.TakeOver(0, 0)
	tab.Type(pane, "\r")

	// It goes on printing, and comes back to life all the same.
	tab.Wait("output is live again", func(v *rig.View) bool {
		last := v.Pictures[pane][len(v.Pictures[pane])-1]
		return bytes.Contains(last.Snapshot, []byte(">\r\n<")) && v.HasCounted(pane)
	})
	if n := carried.Load(); n > 4<<20 {
		t.Errorf("the Machine sent %d bytes of a flood of 8 MB", n)
	}
	tab.Look(func(v *rig.View) {
		last := *v.Pictures[pane][len(v.Pictures[pane])-1]
		if rows := bytes.Count(last.Snapshot, []byte("\n")); rows < 200 {
			t.Errorf("the snapshot after the flood has %d rows, and so no history", rows)
		}
		last.Snapshot = last.Snapshot[bytes.IndexByte(last.Snapshot, '<'):]
		(&rig.View{Pictures: map[string][]*rig.Picture{pane: {&last}}}).CheckCount(t, pane)
	})
	history := rig.Must(s.API.Capture(t.Context(), "far", pane, 2*lines))(t).Text
	rig.WantEqual(t, "lines in the history", strings.Count(history, "build log\n"), lines)
}

func TestAPaneThatNobodySeesIsHeardAgainAfterAFlood(t *testing.T) {
	s, machine, tmux := local(t)
	tmux.NewShell("s")
	tab := s.Attach(machine, "s")
	// After the flood come some 800 rows a second, which a full history hides well.
	tmux.Run("new-window", "-d", "-t", "s:", `bash -c 'seq -f %70.0f 30000; for ((i=1;;i++)); do echo $i; ((i%50)) || printf "\033]9;heard\a"; read -t 0.001; done'`)
	tab.Wait("a notification is heard", func(v *rig.View) bool { return len(v.Alerts) > 0 })
	if metrics := s.Metrics(); metrics[`owlmux_pane_skips_total{trigger="rate"}`]+metrics[`owlmux_pane_skips_total{trigger="delay"}`] == 0 {
		t.Error("the pane was never skipped")
	}
}

func TestCtrlCStopsAFloodFromAFarMachine(t *testing.T) {
	s, tmux, carried := farMachine(t, rig.Distance{Rate: slowRate, Delay: 40 * time.Millisecond})
	pane := tmux.NewShell("work")
	tab := s.Attach("far", "work")
	tab.TakeOver(0, 0)
	before := carried.Load()
	tab.Type(pane, `PS1='stop''ped'; yes "$(seq -f %70.0f 1500)"`+"\r")
	tab.Wait("the flood is skipped", func(v *rig.View) bool { return len(v.Pictures[pane]) > 3 })
	tab.Type(pane, "\x03")
	tab.WaitText(pane, "stopped")
	// That is a fifth of what sshd would have queued.
	if n := carried.Load() - before; n > 400<<10 {
		t.Errorf("%d bytes came between Enter and the prompt", n)
	}
	tab.Close()
	rig.Eventually(t, "the valve lets the client go", func() bool { return tmux.Clients() == 0 })
}

func TestAStalledViewerSlowsNobodyAndCatchesUp(t *testing.T) {
	s, machine, tmux := local(t)
	busy, _ := tmux.NewRecorder("s", "")
	quiet := tmux.Run("split-window", "-P", "-F", "#{pane_id}", "-t", busy, "exec cat")
	stalled, other := s.Attach(machine, "s"), s.Attach(machine, "s")
	stalled.TakeOver(0, 0)
	stalled.Withhold(true)

	// This is too little for a flood, and cannot be compressed by much.
	var log strings.Builder
	for range 7000 {
		log.WriteString(rand.Text() + "\r\n")
	}
	printer(t, tmux, busy)(log.String() + "finished")
	other.WaitText(busy, "finished")
	stalled.Type(quiet, "still typing")
	stalled.WaitText(quiet, "still typing")
	settle(stalled)
	stalled.Look(func(v *rig.View) {
		if v.Bytes > 80<<10 || len(v.Pictures[quiet]) > 1 {
			t.Errorf("a viewer that returned no credit was sent %d bytes, and %d snapshots of its quiet pane", v.Bytes, len(v.Pictures[quiet]))
		}
	})
	stalled.Withhold(false)
	stalled.WaitText(busy, "finished")
}

func TestAHiddenTabGetsNoOutput(t *testing.T) {
	s, machine, tmux := local(t)
	pane, _ := tmux.NewRecorder("s", "")
	hidden, shown := s.Attach(machine, "s"), s.Attach(machine, "s")
	hidden.Send(api.Request{Type: "hide"})
	settle(hidden)

	start, write := time.Now(), printer(t, tmux, pane)
	for n := range 20 {
		write(fmt.Sprintf("line %d.\r\n", n))
		shown.WaitText(pane, fmt.Sprintf("line %d.", n))
	}
	write("\a")
	hidden.Wait("it hears the bell", func(v *rig.View) bool { return len(v.Alerts) == 1 })
	hidden.Look(func(v *rig.View) {
		if pictures := v.Pictures[pane]; len(pictures[0].Output) > 0 || len(pictures) > 1+int(time.Since(start)/(5*time.Second)) {
			t.Errorf("a hidden tab got %d snapshots, and %q", len(pictures), pictures[0].Output)
		}
	})
	hidden.Send(api.Request{Type: "show"})
	hidden.WaitText(pane, "line 19.")
	seen := pictureCount(hidden, pane)
	write("live")
	hidden.WaitText(pane, "live")
	rig.WantEqual(t, "snapshots once it is shown", pictureCount(hidden, pane), seen)

	hidden.Send(api.Request{Type: "hide"})
	settle(hidden)
	write("last words")
	shown.WaitText(pane, "last words")
	tmux.Run("kill-session", "-t", "s")
	hidden.WaitText(pane, "last words")
}

func TestOnlyAClientThatAsksGetsCompressedFrames(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewSession("s", "yes a line that repeats | head -200; echo end; exec cat")
	tmux.WaitFor(pane, "end")
	session := s.Session(machine, "s").Identity
	asking, plain := s.Open(machine, session), s.Dial()
	plain.Send(api.Request{Type: "hello", Key: s.API.Key})
	plain.Send(api.Request{Type: "attach", Machine: machine, Session: &session.ID, Server: session.Server})
	for tab, compressed := range map[*rig.Tab]bool{asking: true, plain: false} {
		tab.WaitLive()
		tab.Look(func(v *rig.View) {
			rig.WantEqual(t, "lines", strings.Count(v.Latest(pane), "repeats"), 200)
			rig.WantEqual(t, "whether it was compressed", v.Bytes < len(v.Latest(pane)), compressed)
		})
	}
}
