package qualification

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// counter floods a pane with lines of one length, which show a cut anywhere.
const counter = "seq -f '<%.0f>' 1000000000 9999999999"

var (
	sequences   = regexp.MustCompile("\x1b\\][^\x1b]*\x1b\\\\|\x1b\\[[^@-~]*[@-~]|\x1b[()].|\x1b.|[\x00-\x20]")
	countedLine = len("<1000000000>")
)

// checkCount requires that a snapshot and the output after it count on by one.
func checkCount(t *testing.T, picture *rig.Picture) {
	t.Helper()
	snapshot := sequences.ReplaceAll(picture.Snapshot, nil)
	text := slices.Concat(snapshot, sequences.ReplaceAll(picture.Output[:min(len(picture.Output), 32<<10)], nil))
	first := rig.Must(strconv.Atoi(string(text[1 : countedLine-1])))(t)
	var want []byte
	for n := first; len(want) < len(text); n++ {
		want = fmt.Appendf(want, "<%d>", n)
	}
	if !bytes.HasPrefix(want, text) {
		t.Fatalf("a gap or a repeat: the snapshot ends %q and the output begins %.40q", snapshot[max(len(snapshot)-40, 0):], text[len(snapshot):])
	}
}

func TestSnapshotJoinsLiveOutput(t *testing.T) {
	for name, neighbour := range map[string]string{
		"alone": "",
		// tmux lets a lightly used pane's output overtake a reply that waits behind a busy one's.
		"beside a flood": "yes " + strings.Repeat("flood", 15),
	} {
		t.Run(name, func(t *testing.T) {
			s, machine, tmux := local(t)
			program, rounds := counter, rig.Rounds(100)
			if neighbour != "" {
				rounds = rig.Rounds(10)
				program = `bash -c 'for ((i=1000000000;;i++)); do echo "<$i>"; read -t 0.001; done'`
			}
			pane := tmux.NewSession("count", program)
			tmux.WaitFor(pane, ">\n<")
			if neighbour != "" {
				tmux.Run("new-window", "-d", "-t", "count:", neighbour)
			}
			session := s.Session(machine, "count").Identity
			for range rounds {
				tab := s.Open(machine, session)
				tab.Wait("live output follows a snapshot", func(v *rig.View) bool {
					pictures := v.Pictures[pane]
					return len(pictures) > 0 && len(pictures[len(pictures)-1].Output) > 2*countedLine
				})
				tab.Close()
				tab.Look(func(v *rig.View) {
					for _, picture := range v.Pictures[pane] {
						checkCount(t, picture)
					}
				})
			}
		})
	}
}

func TestStalledViewerSlowsNobodyAndCatchesUp(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("build")
	stalled, writer := s.Attach(machine, "build"), s.Attach(machine, "build")
	stalled.Withhold(true)
	writer.TakeOver(0, 0)
	writer.Type(pane, "seq 1 500000; echo finished $((6*7))\r")
	writer.WaitText(pane, "finished 42")

	stalled.Send(api.Request{Type: "ping"})
	stalled.Wait("it has all that was sent", func(v *rig.View) bool { return v.Pongs == 1 })
	stalled.Look(func(v *rig.View) {
		if v.Bytes > 400<<10 {
			t.Errorf("a viewer that returned no credit was sent %d bytes", v.Bytes)
		}
	})
	stalled.Withhold(false)
	stalled.Wait("a snapshot brings it up to date", func(v *rig.View) bool {
		pictures := v.Pictures[pane]
		return len(pictures) > 1 && bytes.Contains(pictures[len(pictures)-1].Snapshot, []byte("500000\r\nfinished 42"))
	})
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

	wantEqual(t, "a capture", strings.TrimSpace(rig.Must(s.API.Capture(t.Context(), machine, first, 0))(t).Text), "$")

	tmux.Run("split-window", "-h", "-t", first)
	waitPanes("%0@0+40 %1@41+39")
	tmux.Run("resize-pane", "-Z", "-t", "%1")
	waitPanes("%1@0+80")
	tmux.Run("new-window", "-t", "work:", "-n", "two\nlines\t<b>")
	waitPanes("%2@0+80")
	tmux.Run("rename-session", "-t", "work", "日本語")
	tab.Wait("it has the new name", func(v *rig.View) bool { return v.Layout.Name == "日本語" && len(v.Layout.Windows) == 2 })

	// tmux announces neither a respawn nor a death.
	tmux.Run("set", "-g", "remain-on-exit", "on", ";", "respawn-pane", "-k", "-t", "%2", "echo respawned; read line")
	tab.Wait("a snapshot shows the respawn", func(v *rig.View) bool {
		return bytes.Contains(v.Pictures["%2"][len(v.Pictures["%2"])-1].Snapshot, []byte("respawned"))
	})
	tmux.Run("send-keys", "-t", "%2", "Enter")
	tab.Wait("the pane is dead", func(v *rig.View) bool { return v.Layout.Panes[0].Dead })
	tab.TakeOver(0, 0)
	tab.Paste("%2", "this would crash tmux")
	tab.WaitRefusals(problem.TmuxFailed)
	wantEqual(t, "buffers left", tmux.Run("list-buffers"), "")
}

func TestManySessionsWithAwkwardNames(t *testing.T) {
	s, machine, tmux := local(t)
	tmux.NewShell("first")
	// More than sshd allows on one connection.
	names := []string{"日本語", "a b", "it's", "#{pid}", "-t", "<b>", `"q";`, "#(touch x)", "##[x]#", "%d", "~", "a=b&c/d"}
	var tabs []*rig.Tab
	for _, name := range names {
		session := rig.Must(s.API.NewSession(t.Context(), machine, api.NewSession{Name: name}))(t)
		wantEqual(t, "name", session.Name, name)
		tabs = append(tabs, s.Open(machine, session.Identity))
	}
	for i, tab := range tabs {
		tab.WaitLive()
		rig.Check(t, s.API.Send(t.Context(), machine, names[i], fmt.Appendf(nil, "echo got$((%d))\r", i), false))
		tab.WaitText(fmt.Sprint("%", i+1), fmt.Sprint("got", i))
	}
	_, err := s.API.NewSession(t.Context(), machine, api.NewSession{Name: "a b"})
	wantProblem(t, err, problem.Conflict)
	_, err = s.API.NewSession(t.Context(), machine, api.NewSession{Name: "a\nkill-server"})
	wantProblem(t, err, problem.Invalid)
}
