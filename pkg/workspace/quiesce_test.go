package workspace_test

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestQuiesceFinishesWhatHasBegunAndRefusesTheRest(t *testing.T) {
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	m, link := newMachine(t, tmux)
	session := rig.Must(m.Sessions(t.Context()))(t)[0].Identity
	tab := rig.Must(m.Attach(session, workspace.Visitor{}))(t)
	defer tab.End(nil)
	rig.Must(tab.Next())(t)
	rig.Check(t, tab.Take(projection.Size{}, false))
	var id tmuxctl.PaneID
	rig.Check(t, id.UnmarshalText([]byte(pane)))
	tmux.NewShell("other")
	other := rig.Must(m.Sessions(t.Context()))(t)[0].Identity

	link.Hold()
	sent, cut := make(chan error, 1), make(chan struct{})
	go func() { sent <- m.Send(t.Context(), "work", []byte("whole"), true) }()
	rig.Eventually(t, "the send waits for the Machine", func() bool { _, held := link.Replies(); return held > 0 })
	go func() {
		m.Quiesce(t.Context())
		link.Cut()
		close(cut)
	}()
	// This one never touches the Machine, so it cannot hold up the rest.
	rig.Eventually(t, "new work is refused", func() bool {
		_, err := m.Capture(t.Context(), "work", -1)
		return problem.Is(err, problem.TemporarilyUnavailable)
	})
	_, err := rig.Must(m.Attach(other, workspace.Visitor{}))(t).Next()
	rig.WantProblem(t, err, problem.TemporarilyUnavailable)
	rig.WantProblem(t, tab.Type(id, []byte("no")), problem.TemporarilyUnavailable)

	link.Release()
	rig.Check(t, <-sent)
	<-cut
	rig.WaitReceived(t, received, "whole")
	rig.WantProblem(t, m.Send(t.Context(), "work", []byte("no"), false), problem.TemporarilyUnavailable)
}
