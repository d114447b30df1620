package cluster

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestWaitCrossesAHopAndOutlastsADrain(t *testing.T) {
	p := newPair(t)
	tmux := p.machine.Tmux
	p.b.CLI("", "sessions", "new", "m", "job", "--", `printf 'result 1\a\n'; read go; read go; echo result 2; seq 100; exec cat`).Succeeds()
	p.b.WaitMark("m", "job", attention.Bell)

	abandoned := p.b.StartCLI("pane", "wait", "m", "job", "--pattern", "never")
	p.a.WaitWaits(1)
	abandoned.Kill()
	p.a.WaitWaits(0)

	p.b.CLI("\n", "pane", "send", "m", "job").Succeeds()
	request := workspace.WaitRequest{Target: "job", Pattern: `result \d`, SinceSend: true}
	request.Resume = p.b.WaitOnce("m", request).Resume
	waiting := p.b.StartCLI("pane", "wait", "m", "job", "--since-send", "--pattern", `result \d`)
	p.a.WaitWaits(1)
	p.link.Steer(p.b.API.URL.Host)
	p.b.CLI("", "drain", "a").Succeeds()
	tmux.Run("send-keys", "-t", "job", "Enter")
	rig.WantEqual(t, "the match", waiting.Succeeds(), "result 2\n")
	rig.WantEqual(t, "the match for a client that kept its place", p.b.WaitOnce("m", request).Line, "result 2")

	// The new owner cannot know where the send was, and must not guess.
	p.b.CLI("", "pane", "wait", "m", "job", "--since-send", "--pattern", "result").Fails(string(problem.Conflict))
}
