package qualification

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSnapshotJoinsLiveOutput(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewSession("count", rig.BusyCounter)
	tmux.WaitFor(pane, ">\n<")
	session := s.Session(machine, "count").Identity
	for range rig.Either(20, 1000) {
		tab := s.Open(machine, session)
		tab.Wait("live output follows a snapshot", func(v *rig.View) bool { return v.HasCounted(pane) })
		tab.Close()
		tab.Look(func(v *rig.View) { v.CheckCount(t, pane) })
	}
}

func TestViewFollowsChangesMadeInTmux(t *testing.T) {
	s, machine, tmux := local(t)
	first := tmux.NewShell("work")
	for _, hook := range []string{"after-capture-pane", "after-list-panes", "after-list-windows", "after-list-sessions", "after-refresh-client"} {
		tmux.Run("set-hook", "-g", hook, "display-message -p hooked ; kill-window -t @99")
	}
	tab := s.Attach(machine, "work")
	waitPanes := func(want string) {
		t.Helper()
		tab.Wait("the panes are "+want, func(v *rig.View) bool {
			var got []string
			for _, p := range v.Layout.Panes {
				if pictures := v.Pictures[p.ID.String()]; len(pictures) > 0 {
					got = append(got, fmt.Sprintf("%s@%d+%d", p.ID, p.X, pictures[len(pictures)-1].Cols))
				}
			}
			return strings.Join(got, " ") == want
		})
	}

	rig.WantEqual(t, "a capture", strings.TrimSpace(rig.Must(s.API.Capture(t.Context(), machine, first, 0))(t).Text), "$")

	tmux.Run("split-window", "-h", "-t", first)
	waitPanes("%0@0+40 %1@41+39")
	tmux.Run("resize-pane", "-Z", "-t", "%1")
	waitPanes("%1@0+80")
	if _, err := tmux.Try("new-window", "-t", "work:", "-n", "two\nlines\t<b>"); err != nil {
		// From 3.7, tmux refuses such a name itself.
		tmux.Run("new-window", "-t", "work:", "-n", "<b>")
	}
	waitPanes("%2@0+80")
	tmux.Run("rename-session", "-t", "work", "日本語")
	tab.Wait("it has the new name", func(v *rig.View) bool { return v.Layout.Name == "日本語" && len(v.Layout.Windows) == 2 })

	// tmux announces neither a respawn nor a death.
	tmux.Run("respawn-pane", "-k", "-t", "%2", "echo respawned; read line")
	tab.Wait("a snapshot shows the respawn", func(v *rig.View) bool {
		return bytes.Contains(v.Pictures["%2"][len(v.Pictures["%2"])-1].Snapshot, []byte("respawned"))
	})
	tmux.Run("set", "-g", "remain-on-exit", "on")
	if tmux.Format(first, "#{version}") == "3.2a" {
		// There the death itself can crash tmux, while it sends us output.
		tab.WaitEnd(problem.Detached)
		rig.WantEqual(t, "clients", tmux.Clients(), 0)
		tab = s.Attach(machine, "日本語")
	}
	tmux.Run("send-keys", "-t", "%2", "Enter")
	tab.Wait("the pane is dead", func(v *rig.View) bool { return v.Layout.Panes[0].Dead })
	for _, target := range []string{"%2", "日本語"} {
		rig.WantProblem(t, s.API.Send(t.Context(), machine, target, []byte("x"), false), problem.TmuxFailed)
	}
	tab.TakeOver(0, 0)
	tab.Paste("%2", "this would crash tmux")
	tab.WaitRefusals(problem.TmuxFailed)
	rig.WantEqual(t, "buffers left", tmux.Run("list-buffers"), "")
}

func TestManySessionsWithAwkwardNames(t *testing.T) {
	s, machine, tmux := local(t)
	tmux.NewShell("first")
	// More than sshd allows on one connection.
	names := []string{"日本語", "a b", "it's", "#{pid}", "-t", "<b>", `"q";`, "#(touch x)", "##[x]#", "%d", "~", "a=b&c/d"}
	var tabs []*rig.Tab
	for _, name := range names {
		session := rig.Must(s.API.NewSession(t.Context(), machine, api.NewSession{Name: name}))(t)
		rig.WantEqual(t, "name", session.Name, name)
		tabs = append(tabs, s.Open(machine, session.Identity))
	}
	for i, tab := range tabs {
		tab.WaitLive()
		rig.Check(t, s.API.Send(t.Context(), machine, names[i], fmt.Appendf(nil, "echo got$((%d))\r", i), false))
		tab.WaitText(fmt.Sprint("%", i+1), fmt.Sprint("got", i))
	}
	_, err := s.API.NewSession(t.Context(), machine, api.NewSession{Name: "a b"})
	rig.WantProblem(t, err, problem.Conflict)
	_, err = s.API.NewSession(t.Context(), machine, api.NewSession{Name: "a\nkill-server"})
	rig.WantProblem(t, err, problem.Invalid)
}

const checkSequence = "\x1b]7770;check;"

func TestOnlyWhatCanDifferIsChecked(t *testing.T) {
	s, machine, tmux := local(t)
	typed, _ := tmux.NewRecorder("s", "")
	split := func() string {
		pane := tmux.Run("split-window", "-h", "-P", "-F", "#{pane_id}", "-t", typed, "echo ready; exec cat")
		tmux.WaitFor(pane, "ready")
		return pane
	}
	idle, other := split(), split()
	tab := s.Attach(machine, "s")
	write, writeOther := printer(t, tmux, typed), printer(t, tmux, other)
	waitSnapshot := func(after string, change func()) (snapshot string) {
		t.Helper()
		var before int
		tab.Look(func(v *rig.View) { before = len(v.Pictures[other]) })
		change()
		tab.Wait("a snapshot follows "+after, func(v *rig.View) bool {
			snapshot = v.Latest(other)
			return len(v.Pictures[other]) > before
		})
		return snapshot
	}

	var want string
	for n := range 40 {
		write(fmt.Sprintf("\x1b]2;title %d\a%d 日本\r\n", n, n))
		want += fmt.Sprintf("%d 日本\r\n", n)
	}
	writeOther(strings.Repeat("old\n", 30) + "\x1b[1mbold\x1b[m")
	tab.WaitText(other, checkSequence)
	// These two also show that the other panes have been looked at since.
	if snapshot := waitSnapshot("clear-history", func() { tmux.Run("clear-history", "-t", other) }); strings.Contains(snapshot, "ready") {
		t.Errorf("the history is still there: %q", snapshot)
	}
	waitSnapshot("a reset", func() { tmux.Run("send-keys", "-R", "-t", other) })
	tab.Look(func(v *rig.View) {
		rig.WantEqual(t, "snapshots of the plain pane and the idle one", len(v.Pictures[typed])+len(v.Pictures[idle]), 2)
		rig.WantEqual(t, "the plain pane's output", string(v.Pictures[typed][0].Output), want)
		rig.WantEqual(t, "the idle pane's output", string(v.Pictures[idle][0].Output), "")
	})

	// A pane that is never quiet is checked too.
	rig.Eventually(t, "a busy pane is checked", func() (checked bool) {
		write("\x1b[Hbusy")
		tab.Look(func(v *rig.View) { checked = strings.Contains(v.Latest(typed), checkSequence) })
		return checked
	})
}

// tmux gives up on a string after 5 s, and goes on reporting it as unfinished.
func TestPaneRecoversFromAStringThatNeverEnds(t *testing.T) {
	s, machine, tmux := local(t)
	panes := map[string]string{}
	for _, name := range []string{"before", "after"} {
		panes[name], _ = tmux.NewRecorder(name, "")
	}
	tabs := map[string]*rig.Tab{"before": s.Attach(machine, "before")}
	for _, pane := range panes {
		printer(t, tmux, pane)("\x1bP1$never")
	}
	for _, pane := range panes {
		write := printer(t, tmux, pane)
		rig.Eventually(t, "tmux gives up", func() bool {
			write("#")
			return strings.Contains(tmux.Screen(pane), "#")
		})
	}
	tabs["after"] = s.Attach(machine, "after")
	for name, pane := range panes {
		write := printer(t, tmux, pane)
		write("shown")
		tabs[name].WaitText(pane, "shown")
		write("live")
		tabs[name].Wait("output is live again", func(v *rig.View) bool {
			return bytes.Contains(v.Pictures[pane][len(v.Pictures[pane])-1].Output, []byte("live"))
		})
	}
}
