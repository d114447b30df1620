package workspace_test

import (
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"weak"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

var sessionsOwn = regexp.MustCompile(`owlmux/(pkg/workspace|pkg/projection|pkg/tmuxhost|tmuxctl)\.`)

// The Machine stays, as it does for months. One session loses its tabs and one ends under them, each in a flood.
func TestNothingOutlivesASessionsLastTab(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewShell("left")
	tmux.NewShell("killed")
	m, _ := newMachine(t, tmux)
	var tabs []weak.Pointer[workspace.Attachment]
	for _, session := range rig.Must(m.Sessions(t.Context()))(t) {
		writer, hidden := visit(t, m, session, workspace.Visitor{}), visit(t, m, session, workspace.Visitor{})
		tabs = append(tabs, weak.Make(writer.Attachment), weak.Make(hidden.Attachment))
		<-writer.greeted
		hidden.SetHidden(true)
		rig.Check(t, writer.Take(projection.Size{Cols: 80, Rows: 24}, true))
		rig.Check(t, writer.Type(projection.ActivePane, []byte("yes\r")))
		rig.Eventually(t, "the flood is skipped", func() bool { return strings.Contains(goroutines(), "glimpseUntilCalm") })
		if session.Name == "killed" {
			tmux.Run("kill-session", "-t", "=killed")
		} else {
			writer.End(nil)
			hidden.End(nil)
		}
		if !rig.HoldsInTime(func() bool { return !sessionsOwn.MatchString(goroutines()) }) {
			t.Fatalf("after the session that was %s:\n%s", session.Name, goroutines())
		}
	}
	for _, tab := range tabs {
		rig.Eventually(t, "the tab is forgotten", func() bool { runtime.GC(); return tab.Value() == nil })
	}
	runtime.KeepAlive(m)
}

func goroutines() string {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
	return stacks.String()
}
