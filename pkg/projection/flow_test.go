package projection

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Whatever a viewer returns and when, its debts add up and stay bounded, and paying all of them clears every pane.
func TestAccount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a account
		now := time.Now()
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(0, 200).Draw(t, "ms")) * time.Millisecond)
			},
			"output": func(t *rapid.T) {
				pane, size := tmuxctl.PaneID(rapid.IntRange(0, 11).Draw(t, "pane")), rapid.SampledFrom([]int{6, 900, largestBatch}).Draw(t, "size")
				for range rapid.SampledFrom([]int{1, 3, 400}).Draw(t, "frames") {
					if !a.isBehind(pane, now) {
						a.lend(debt{pane: pane, bytes: size, since: now})
					}
				}
			},
			"repay": func(t *rapid.T) { a.repay(rapid.IntRange(0, a.total).Draw(t, "bytes"), now) },
			"": func(t *rapid.T) {
				sum, byPane := 0, map[tmuxctl.PaneID]int{}
				for _, d := range a.debts {
					sum, byPane[d.pane] = sum+d.bytes, byPane[d.pane]+d.bytes
					if byPane[d.pane] > paneCredit+largestBatch {
						t.Fatalf("it owes %d in one pane", byPane[d.pane])
					}
				}
				if sum != a.total || sum > viewerCredit+largestBatch || len(a.debts) > maxDebts+1 {
					t.Fatalf("%d debts add up to %d, and the total is %d", len(a.debts), sum, a.total)
				}
			},
		})
		if a.repay(a.total, now); a.isBehind(0, now) || !a.hasCaughtUp(0) {
			t.Fatal("it has paid, and is still behind")
		}
	})
}

func TestAViewerIsBehindByDelayButNotByDistance(t *testing.T) {
	const distance = 300 * time.Millisecond
	var a account
	now := time.Now()
	a.lend(debt{bytes: 10, since: now})
	now = now.Add(distance)
	a.repay(10, now)
	a.lend(debt{bytes: 2 * trifle, since: now})
	if a.isBehind(0, now.Add(distance+tolerance/2)) || !a.isBehind(0, now.Add(distance+2*tolerance)) || a.isBehind(1, now.Add(time.Hour)) {
		t.Error("only the pane whose output is overdue should be behind")
	}
}

func TestCalm(t *testing.T) {
	screen := func(history int, text func(y int) string) *tmuxctl.Snapshot {
		s := &tmuxctl.Snapshot{Screen: tmuxctl.Screen{Rows: 10, HistoryRows: history, HistoryLimit: 2000}}
		for y := range s.Rows {
			s.Visible = append(s.Visible, tmuxctl.Row{Text: text(y)})
		}
		return s
	}
	from := func(first int) func(int) string { return func(y int) string { return fmt.Sprint(first + y) } }
	alike := func(int) string { return "y" }
	for name, c := range map[string]struct {
		was, now *tmuxctl.Snapshot
		recent   int
		want     calm
	}{
		"no change":                            {screen(7, from(0)), screen(7, from(0)), 7, still},
		"a few lines":                          {screen(7, from(0)), screen(10, from(3)), 9, still},
		"a few lines, as the history is cut":   {screen(1999, from(0)), screen(1802, from(3)), 1999, still},
		"a few screens":                        {screen(7, from(0)), screen(137, from(130)), 120, steady},
		"a few screens, with the history full": {screen(1850, from(0)), screen(1805, from(155)), 1990, steady},
		"many screens":                         {screen(7, from(0)), screen(1007, from(1000)), 700, restless},
		"a history that has gone round":        {screen(1900, from(0)), screen(1903, from(2003)), 1850, restless},
		"a history that was cleared":           {screen(900, from(0)), screen(3, from(2003)), 1, restless},
		"a repaint":                            {screen(0, from(0)), screen(0, from(50)), 0, restless},
		"yes":                                  {screen(1900, alike), screen(1903, alike), 1950, restless},
		"the first glimpse":                    {&tmuxctl.Snapshot{}, screen(0, alike), 0, restless},
	} {
		if got := judge(c.was, c.now, c.recent); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestABusyPaneIsBatchedAndAnEchoIsNot(t *testing.T) {
	s := New(0, nil)
	p, v := &pane{}, s.Join(Options{})
	s.panes[0], v.live = p, map[tmuxctl.PaneID]bool{0: true}
	// The lock keeps the timer out.
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().Add(-time.Hour)
	write := func(text string) {
		p.batch.add(0, func(frame []byte) []byte { return append(frame, text...) })
		s.release(p, now)
	}
	for range 100 {
		write("x")
	}
	before := len(v.queue)
	p.expectEcho()
	if write("echo"); before != atOnce || len(v.queue) != atOnce+1 || len(v.queue[atOnce]) != frameHeader+100-atOnce+len("echo") {
		t.Errorf("the frames are %q", v.queue)
	}
}

func TestOnlyInputCountsAsTyping(t *testing.T) {
	s := New(0, nil)
	v := s.Join(Options{})
	racing := &pane{}
	s.panes[0], s.panes[1] = racing, &pane{Pane: tmuxctl.Pane{ID: 1}}
	if _, _, err := v.plan(Request{Verb: tmuxctl.SelectPane, Pane: new(tmuxctl.PaneID(1))}); err != nil || s.isTypingBeside(racing) {
		t.Errorf("a verb holds back the next pane's glimpses: %v", err)
	}
	if _, err := v.typeInto(1); err != nil || s.typedInto != s.panes[1] {
		t.Errorf("a key does not: %v", err)
	}
}
