package attention_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// skew is how far the node's clock is from the Machine's.
const skew = -37*time.Hour + 400*time.Millisecond

// desk is one session of two windows, whose times move as tmux's do. Window 0 is current.
type desk struct {
	*attention.Tracker
	run      string
	now      time.Time
	panes    [2]tmuxctl.Placed
	screens  [2][]string
	native   bool
	watching bool
	printed  int
}

func newDesk(command string) *desk {
	d := &desk{Tracker: attention.New(), run: "first", now: time.Unix(1e9, 0)}
	for i := range d.panes {
		d.panes[i] = tmuxctl.Placed{
			Window: tmuxctl.WindowID(i), Pane: tmuxctl.PaneID(i), Index: i, Current: i == 0, Active: true,
			Used: d.now, Activity: d.now, Cols: 80, Rows: 24, Command: command,
		}
		d.screens[i] = []string{"$"}
	}
	return d
}

func (d *desk) nodeTime() time.Time { return d.now.Add(skew) }

func (d *desk) look() attention.Session {
	r := attention.Reading{Run: d.run, Asked: d.nodeTime(), Screens: map[tmuxctl.PaneID][]string{}}
	r.Now, r.Panes = d.now, append(r.Panes, d.panes[:]...)
	if d.native {
		r.Native = map[tmuxctl.SessionID]int{0: 1}
	}
	for _, p := range d.Stale(r) {
		r.Screens[p.Pane] = d.screens[p.Pane]
	}
	d.Update(r)
	return d.Overview().Sessions[0]
}

func (d *desk) pass(seconds int) *desk {
	for range seconds {
		if d.now = d.now.Add(time.Second); d.watching {
			d.look()
		}
	}
	return d
}

func (d *desk) watch() *desk {
	d.watching = true
	d.look()
	return d
}

func (d *desk) show(window int, rows ...string) *desk {
	d.screens[window], d.panes[window].Activity = rows, d.now
	return d
}

func (d *desk) work(window, seconds int) *desk {
	for range seconds {
		d.printed++
		d.pass(1).show(window, "$ make", fmt.Sprint("step ", d.printed), "$")
	}
	return d
}

func (d *desk) nativeKey() *desk {
	d.native, d.panes[0].Used, d.panes[1].Used = true, d.now, d.now
	return d
}

func (d *desk) ourAttach() *desk {
	for i := range d.panes {
		d.panes[i].Used, d.panes[i].LastAttached = d.now, d.now
	}
	return d
}

func (d *desk) see(window int) *desk {
	d.Saw(d.run, tmuxctl.WindowID(window), d.panes[window].Bell, d.nodeTime())
	return d
}

func (d *desk) typeInto(window int) *desk {
	d.Typed(d.run, tmuxctl.WindowID(window), d.nodeTime())
	return d
}

func (d *desk) flag(window int, up bool) *desk {
	d.panes[window].Bell, d.panes[window].Activity = up, d.now
	return d
}

func (d *desk) alert(window int, reason attention.Reason) *desk {
	d.Alerted(d.run, tmuxctl.WindowID(window), tmuxctl.PaneID(window), attention.Mark{Reason: reason, At: d.nodeTime()})
	return d
}

// resize makes window 0 redraw. One that goes through OwlMux is noted.
func (d *desk) resize(ours bool) *desk {
	if d.panes[0].Cols++; ours {
		d.Resized(d.run, 0, d.nodeTime())
	}
	return d.pass(1).show(0, "redrawn", fmt.Sprint(d.panes[0].Cols))
}

func (d *desk) clock() *desk { return d.show(0, "$ ls", "file", d.now.Format("15:04:05")+" $") }

func (d *desk) marks() string {
	var reasons [2]attention.Reason
	for i, w := range d.look().Windows {
		if w.NeedsYou != nil {
			reasons[i] = w.NeedsYou.Reason
		}
	}
	return fmt.Sprintf("%s/%s", reasons[0], reasons[1])
}

func TestMarks(t *testing.T) {
	shell, agent := func() *desk { return newDesk("bash") }, func() *desk { return newDesk("claude") }
	const day = 24 * 60 * 60
	for name, c := range map[string]struct {
		desk *desk
		want string
	}{
		"work that ended unwatched":            {agent().work(1, 9).pass(day), "/quiet"},
		"work that ended watched":              {shell().watch().work(0, 9).pass(5), "quiet/"},
		"work under an idle native client":     {agent().nativeKey().work(0, 9).pass(5), "quiet/"},
		"a pause":                              {agent().work(0, 9).pass(4), "/"},
		"work that goes on again":              {agent().watch().work(0, 9).pass(9).work(0, 1), "/"},
		"a native user's quick command":        {shell().pass(99).nativeKey().work(0, 2).pass(9), "/"},
		"our writer's quick command":           {shell().pass(99).typeInto(0).work(0, 2).pass(9), "/"},
		"a native user who left afterwards":    {shell().work(0, 9).pass(9).nativeKey().pass(9), "/"},
		"a new window's first prompt":          {shell().pass(99).show(1, "Welcome", "~ ❯").pass(9), "/"},
		"a script's question":                  {shell().pass(99).show(1, "Proceed?").pass(9), "/quiet"},
		"a shell that finished yesterday":      {shell().work(0, 9).pass(day), "/"},
		"a prompt with a clock":                {shell().clock().watch().pass(60).clock().pass(9), "/"},
		"a clock that looked like work":        {shell().pass(60).clock().watch().pass(60).clock().pass(9), "/"},
		"a clock after work":                   {shell().watch().work(0, 9).clock().pass(4).clock().pass(2), "quiet/"},
		"a program's own clock":                {agent().watch().work(0, 9).clock().pass(4).clock().pass(2), "/"},
		"a native resize, watched":             {agent().watch().pass(99).resize(false).pass(9), "/"},
		"our resize, unwatched":                {agent().pass(99).resize(true).pass(9), "/"},
		"a resize after work":                  {agent().watch().work(0, 9).pass(9).resize(true).pass(1), "quiet/"},
		"a script's select-window":             {agent().watch().pass(99).show(1, "$").pass(9), "/"},
		"a look":                               {agent().work(0, 9).work(1, 9).pass(9).see(0), "/quiet"},
		"a look just before the end":           {agent().work(0, 9).see(0).work(0, 2).pass(9), "quiet/"},
		"more work after a look":               {agent().watch().work(0, 9).pass(60).see(0).work(0, 9).pass(5), "quiet/"},
		"a native user busy in another window": {agent().watch().work(1, 9).nativeKey().pass(9).nativeKey(), "/quiet"},
		"a native user's answer":               {agent().watch().work(0, 9).alert(0, attention.Bell).pass(9).nativeKey(), "/"},
		"a tab that reattaches unseen":         {agent().watch().work(0, 9).pass(9).ourAttach(), "quiet/"},
		"a log with a line now and then":       {agent().watch().work(0, 9).pass(30).work(0, 1).pass(30), "/"},
		"that log's end":                       {agent().watch().work(0, 9).pass(30).work(0, 1).pass(70), "quiet/"},
		"a flag":                               {shell().flag(1, true), "/bell"},
		"a flag that tmux lowered":             {shell().flag(1, true).watch().flag(1, false), "/"},
		"a flag that was seen unwatched":       {shell().flag(1, true).see(1).pass(1), "/"},
		"a flag after a look, unwatched":       {shell().see(1).pass(1).flag(1, true), "/bell"},
		"a flag that rose again":               {shell().flag(1, true).see(1).watch().flag(1, false).pass(1).flag(1, true), "/bell"},
		"a bell under a flag that was seen":    {shell().flag(1, true).watch().see(1).pass(1).alert(1, attention.Bell), "/bell"},
		"a bell after a notification":          {shell().alert(0, attention.Notification).alert(0, attention.Bell), "notification/"},
		"an answered notification":             {shell().alert(0, attention.Notification).watch().pass(1).typeInto(0), "/"},
	} {
		if got := c.desk.marks(); got != c.want {
			t.Errorf("%s: the marks are %q, not %q", name, got, c.want)
		}
	}
}

func TestARestartedTmuxInheritsNothing(t *testing.T) {
	d := newDesk("bash").alert(0, attention.Bell).watch().alert(1, attention.Bell)
	d.run = "second"
	rig.WantEqual(t, "the marks", d.marks(), "/")
}

func TestNotesAreBoundedWhileNobodyWatches(t *testing.T) {
	d := newDesk("bash").alert(0, attention.Bell).pass(1)
	for window := range tmuxctl.WindowID(4095) {
		d.Typed(d.run, 2+window, d.nodeTime())
	}
	rig.WantEqual(t, "the marks", d.pass(1).alert(1, attention.Bell).marks(), "/bell")
}

// Whatever came before: a look clears, nothing marks by itself, a standing mark stays the same event, and new work marks again.
func anyHistory(t *rapid.T) {
	d := newDesk(rapid.SampledFrom([]string{"bash", "claude"}).Draw(t, "command"))
	window, seconds := rapid.IntRange(0, 1), rapid.IntRange(1, 40)
	t.Repeat(map[string]func(*rapid.T){
		"pass":   func(t *rapid.T) { d.pass(seconds.Draw(t, "seconds")) },
		"work":   func(t *rapid.T) { d.work(window.Draw(t, "window"), seconds.Draw(t, "seconds")) },
		"see":    func(t *rapid.T) { d.see(window.Draw(t, "window")) },
		"type":   func(t *rapid.T) { d.typeInto(window.Draw(t, "window")) },
		"flag":   func(t *rapid.T) { d.flag(window.Draw(t, "window"), rapid.Bool().Draw(t, "up")) },
		"alert":  func(t *rapid.T) { d.alert(window.Draw(t, "window"), attention.Notification) },
		"resize": func(t *rapid.T) { d.resize(rapid.Bool().Draw(t, "ours")) },
		"native": func(*rapid.T) { d.nativeKey() },
		"attach": func(*rapid.T) { d.ourAttach() },
		"watch":  func(*rapid.T) { d.watching = !d.watching },
	})
	if marks := d.see(0).see(1).marks() + d.pass(400).marks(); marks != "//" {
		t.Fatalf("after a look, the marks are %q", marks)
	}
	first := d.typeInto(1).work(1, 6).pass(5).look()
	if again := d.pass(60).look(); first.NeedsYou == nil || first.Window != 1 || again.NeedsYou == nil || *again.NeedsYou != *first.NeedsYou {
		t.Fatalf("after work, the mark is %v and then %v", first.NeedsYou, again.NeedsYou)
	}
}

func TestAnyHistory(t *testing.T) {
	rig.SeedProperties()
	rapid.Check(t, anyHistory)
}

func FuzzAnyHistory(f *testing.F) { f.Fuzz(rapid.MakeFuzz(anyHistory)) }
