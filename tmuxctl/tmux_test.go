package tmuxctl_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestMain(m *testing.M) { rig.SeedProperties(); goleak.VerifyTestMain(m) }

func attach(tmux *rig.Tmux, notify func(tmuxctl.Notification)) *tmuxctl.Client {
	return tmux.Control(notify, func(pipes io.ReadWriter) io.ReadWriter { return pipes })
}

func ignore(tmuxctl.Notification) {}

func TestTmuxReadsQuotedTextBack(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("s", "cat")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		text := make([]byte, 1+random.IntN(300))
		for i := range text {
			text[i] = byte(1 + random.IntN(255))
		}
		load := tmux.Command("source-file", "-")
		load.Stdin = strings.NewReader("set-buffer -b b -- " + tmuxctl.Quote(string(text)))
		rig.Check(t, load.Run())
		if got := rig.Must(tmux.Command("save-buffer", "-b", "b", "-").Output())(t); !slices.Equal(got, text) {
			t.Fatalf("sent %q, tmux holds %q", text, got)
		}
	}
}

func TestSessionNamesAreNeverExpanded(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("s", "cat")
	tmux.Run("set", "-g", "default-command", "cat")
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"#", "#", "[", "]", "{", "}", "pid", "(", ")", "S", ",", "%", ";", " "}
	for i := range 150 {
		name := fmt.Sprint(i, "_")
		for range 1 + random.IntN(8) {
			name += pieces[random.IntN(len(pieces))]
		}
		if got := rig.Must(rig.Plain(tmux, tmuxctl.NewSession(name, 10, 5, tmuxctl.Program{})))(t).Session.Name; got != name {
			t.Errorf("asked for %q, got %q", name, got)
		}
	}
}

func TestPipelinedRepliesMatchTheirCommands(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.WaitFor(tmux.NewSession("s", `printf '%%end 1 1 1\n%%exit\n%%begin 1 1 1\n'; cat`), "%begin")
	tmux.NewSession("other", "cat")
	for _, hook := range []string{"after-capture-pane", "after-list-panes", "after-send-keys"} {
		tmux.Run("set-hook", "-g", hook, "display-message -p hooked ; kill-window -t @99")
	}
	client := attach(tmux, func(n tmuxctl.Notification) {
		if _, ok := n.(tmuxctl.Exit); ok && t.Context().Err() == nil {
			t.Error("a pane's text was taken for a notification")
		}
	})

	here, elsewhere := tmuxctl.Target{}, tmuxctl.Target{Pane: 1}
	var answered atomic.Int64
	expect := func(ok bool, got ...any) {
		if answered.Add(1); !ok {
			t.Errorf("wrong reply: %v", got)
		}
	}
	refused := func(err error) bool { _, ok := errors.AsType[*tmuxctl.Error](err); return ok }
	const rounds = 100
	for range rounds {
		rig.Check(t, errors.Join(
			tmuxctl.Capture(here, 0).Start(t.Context(), client, func(s tmuxctl.Snapshot, err error) {
				expect(err == nil && len(s.Visible) == 24 && strings.HasPrefix(s.Visible[1].Text, "%exit") && s.CursorY == 3, s, err)
			}),
			tmuxctl.Capture(elsewhere, 0).Start(t.Context(), client, func(_ tmuxctl.Snapshot, err error) { expect(refused(err), err) }),
			tmuxctl.SendKeys(elsewhere, []byte("x")).Start(t.Context(), client, func(_ tmuxctl.None, err error) { expect(refused(err), err) }),
			tmuxctl.Survey().Start(t.Context(), client, func(s tmuxctl.ServerState, err error) {
				expect(err == nil && len(s.Sessions) == 2 && len(s.Clients) == 1, s, err)
			}),
			tmuxctl.Describe(1).Start(t.Context(), client, func(s tmuxctl.SessionState, err error) {
				expect(err == nil && s.Session.Name == "other" && len(s.Panes) == 1, s, err)
			}),
		))
	}
	rig.Eventually(t, "all are answered", func() bool { return answered.Load() == 5*rounds })
}

func TestSnapshotSaysWhenAHookToreIt(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("s", "cat")
	client := attach(tmux, ignore)
	if rig.Must(tmuxctl.Capture(tmuxctl.Target{}, 0).Do(t.Context(), client))(t).Torn {
		t.Error("torn without a hook")
	}
	tmux.Run("set-hook", "-g", "after-capture-pane", "send-keys -t %0 x ; run-shell 'sleep 0.05'")
	rig.Eventually(t, "a snapshot is torn", func() bool { return rig.Must(tmuxctl.Capture(tmuxctl.Target{}, 0).Do(t.Context(), client))(t).Torn })
}

func TestSurveyOfAServerWithoutSessions(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.Run("start-server", ";", "set", "-s", "exit-empty", "off")
	if state := rig.Must(rig.Plain(tmux, tmuxctl.Survey()))(t); len(state.Sessions) != 0 || state.PID == 0 || !tmuxctl.Supports(state.Version) {
		t.Errorf("%+v", state)
	}
}
