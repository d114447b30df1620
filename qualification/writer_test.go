package qualification

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestOnlyTheWriterTypesOrResizes(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", "")
	tmux.Run("new-window", "-d", "-t", "work:")
	foreign, foreignReceived := tmux.NewRecorder("other", "")
	size := tmux.WindowSize("work:")
	a, b, c := s.Attach(machine, "work"), s.Attach(machine, "work"), s.Attach(machine, "other")
	rig.WantEqual(t, "control clients", tmux.Clients(), 2)

	trespass := func(tab *rig.Tab, pane string) {
		t.Helper()
		var id tmuxctl.PaneID
		rig.Check(t, id.UnmarshalText([]byte(pane)))
		tab.Type(pane, "X")
		tab.Paste(pane, "Y")
		tab.Send(api.Request{Type: "resize", Cols: 50, Rows: 10, Fit: true})
		tab.Send(api.Request{Type: "select_pane", Pane: &id})
		tab.WaitRefusals(problem.NotWriter, problem.NotWriter, problem.NotWriter, problem.NotWriter)
	}
	trespass(a, pane)
	rig.WantEqual(t, "size under observers", tmux.WindowSize("work:"), size)

	a.Send(api.Request{Type: "take", Cols: 100, Rows: 30})
	a.Type(pane, "a1")
	a.WaitControl(workspace.Yours)
	a.Look(func(v *rig.View) {
		rig.WantEqual(t, "the width captured before control was granted", v.Pictures[pane][len(v.Pictures[pane])-1].Cols, 100)
	})
	b.WaitControl(workspace.Held)
	trespass(b, pane)
	// The writer is one for the Machine, and reaches only its own session.
	trespass(c, foreign)
	a.Type(foreign, "Z")
	a.WaitRefusals(problem.NotFound)
	b.Send(api.Request{Type: "take", Cols: 50, Rows: 10})
	b.WaitRefusals(problem.ControlHeld)
	s.CLI("S", "pane", "send", machine, "work").Fails("control_held", "--take-over")
	rig.WantEqual(t, "size", tmux.WindowSize("work:"), "100x30")

	// An observer looks at another window without moving tmux.
	second := tmuxctl.WindowID(1)
	b.Send(api.Request{Type: "select_window", Window: &second})
	b.Wait("it shows the second window", func(v *rig.View) bool { return v.Layout.Window == second })
	a.Send(api.Request{Type: "resize", Cols: 90, Rows: 25})
	waitSize(t, tmux, pane, "90x25")
	rig.WantEqual(t, "tmux's window", tmux.Format("work:", "#{window_id}"), "@0")

	b.TakeOver(120, 40)
	a.WaitControl(workspace.Held)
	trespass(a, pane)
	b.Type(pane, "b1")
	rig.WantEqual(t, "size", tmux.WindowSize("work:"), "120x40")
	rig.WaitReceived(t, received, "a1b1")
	b.Send(api.Request{Type: "select_window", Window: &second})
	a.Wait("it follows tmux", func(v *rig.View) bool { return v.Layout.Window == second })

	s.CLI("s1", "pane", "send", machine, pane, "--take-over").Succeeds()
	b.WaitControl(workspace.Free)
	trespass(b, pane)
	a.TakeOver(0, 0)
	b.WaitControl(workspace.Held)
	a.Close()
	b.WaitControl(workspace.Free)
	rig.WaitReceived(t, received, "a1b1s1")
	rig.WantEqual(t, "the other session's input", foreignReceived(), "")
}

func TestTakeoverIsOrdered(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", "")
	a := s.Attach(machine, "work")
	// While this hook waits, the first writer's later keys queue up inside tmux.
	tmux.Run("set-hook", "-g", "after-send-keys", "set-hook -gu after-send-keys ; run-shell 'sleep 0.5'")
	a.TakeOver(0, 0)
	a.Type(pane, "1")
	a.Type(pane, "2")
	a.Send(api.Request{Type: "ping"})
	a.Wait("the server has sent both", func(v *rig.View) bool { return v.Pongs == 1 })
	rig.Check(t, s.API.Send(t.Context(), machine, pane, []byte("3"), true))
	rig.WaitReceived(t, received, "123")
}

func TestNativeClientKeepsItsSize(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("work")
	tab := s.Attach(machine, "work")
	tab.TakeOver(60, 20)

	native := tmux.AttachNative("work", 150, 45)
	tab.Wait("it sees the native client", func(v *rig.View) bool { return v.Layout.NativeClients == 1 })
	waitSize(t, tmux, pane, "150x45")
	window := tmuxctl.WindowID(0)
	tab.Send(api.Request{Type: "resize", Cols: 40, Rows: 15})
	tab.Send(api.Request{Type: "select_window", Window: &window})
	phone := s.Attach(machine, "work")
	phone.TakeOver(41, 16)
	rig.WantEqual(t, "size beside a native client", tmux.WindowSize(pane), "150x45")
	rig.WantEqual(t, "native clients listed", s.Session(machine, "work").Attached, 1)

	native.Run("send-keys", "-t", "outer", "true")
	tmux.WaitFor(pane, "true")
	phone.Send(api.Request{Type: "resize", Cols: 41, Rows: 16, Fit: true})
	waitSize(t, tmux, pane, "41x16")
	phone.Close()
	waitSize(t, tmux, pane, "150x45")
}

func TestNativeClientOfAGroupedSessionKeepsItsSize(t *testing.T) {
	s, machine, tmux := local(t)
	shared, apart := tmux.NewShell("base"), tmux.NewShell("apart")
	tmux.Run("new-session", "-d", "-s", "desk", "-t", "base")
	tmux.AttachNative("desk", 150, 45)
	waitSize(t, tmux, shared, "150x45")

	s.Attach(machine, "base").TakeOver(45, 20)
	rig.WantEqual(t, "the shared window", tmux.WindowSize(shared), "150x45")
	s.Attach(machine, "apart").TakeOver(45, 20)
	rig.WantEqual(t, "a window that no native client has", tmux.WindowSize(apart), "45x20")
}

func TestSendThatBreaksOffSaysHowFarItGot(t *testing.T) {
	s, machine, tmux := local(t)
	tmux.NewShell("keeps the server alive")
	pane := tmux.NewSession("short", "stty raw -echo; echo reading; head -c 10 >/dev/null")
	tmux.WaitFor(pane, "reading")
	s.CLI(strings.Repeat("\x00", api.MaxSend), "pane", "send", machine, "short").Fails("operation_ambiguous", "broke off after at least")
}

func TestInputArrivesExactly(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", `\033[?2004h`)
	tab := s.Attach(machine, "work")
	tab.TakeOver(0, 0)

	var every []byte
	for b := range 256 * 40 {
		every = append(every, byte(b))
	}
	want := string(every)
	tab.Type(pane, want)
	rig.WaitReceived(t, received, want)

	tmux.Run("copy-mode", "-t", pane)
	tab.Type(pane, "not swallowed")
	want += "not swallowed"
	rig.WaitReceived(t, received, want)

	line := "a; $HOME #{pid} 'q' \"\\ \t🦉"
	tab.Paste(pane, strings.Repeat(line+"\r\n", 30_000)+"\x1b[2\x1b[201~01~end\n")
	want += "\x1b[200~" + strings.Repeat(line+"\r", 30_000) + "end\r\x1b[201~"
	rig.WaitReceived(t, received, want)
	rig.WantEqual(t, "buffers left", tmux.Run("list-buffers"), "")

	tab.Send(api.Request{Type: "release"})
	tab.WaitControl(workspace.Free)
	// Long input without NUL takes a faster way.
	for _, keys := range []string{string(every), strings.ReplaceAll(string(every), "\x00", "\r\n\x1b[201~🦉")} {
		s.CLI(keys, "pane", "send", machine, "work").Succeeds()
		want += keys
		rig.WaitReceived(t, received, want)
	}
	rig.WantEqual(t, "buffers left", tmux.Run("list-buffers"), "")

	sibling, siblingReceived := tmux.NewRecorder("sibling", "")
	tmux.Run("join-pane", "-d", "-s", sibling, "-t", pane, ";", "set", "-w", "-t", pane, "synchronize-panes", "on")
	long := strings.Repeat("both", 1000)
	s.CLI(long, "pane", "send", machine, pane).Succeeds()
	rig.WaitReceived(t, siblingReceived, long)
}

func TestBadFramesAreExplainedAndHarmless(t *testing.T) {
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", "")
	tab := s.Attach(machine, "work")
	tab.TakeOver(0, 0)

	for _, text := range []string{``, `{`, `[]`, `{"type":"kill"}`, `{"type":"select_pane"}`, `{"type":"select_pane","pane":"%0; kill-server"}`,
		`{"type":"resize","cols":1e9,"rows":5}`, `{"type":"resize","cols":1001,"rows":5}`, `{"type":"take","colz":3}`, `{"type":"ping"}{}`} {
		tab.Raw(websocket.MessageText, []byte(text))
		tab.WaitRefusals(problem.Invalid)
	}
	for _, frame := range []string{"", "\x01\x00", "\x09\x00\x00\x00\x00x", "\x03\xff\xff\xff\xff", "\x02\x00\x00\x00\x00a\x00b"} {
		tab.Raw(websocket.MessageBinary, []byte(frame))
		tab.WaitRefusals(problem.Invalid)
	}
	tab.Type(pane, strings.Repeat("x", 64<<10+1))
	tab.WaitRefusals(problem.TooLarge)
	tab.Type(pane, "ok")
	tab.Paste(pane, strings.Repeat("x", 4<<20+1))
	tab.WaitEnd(problem.TooLarge)

	for first, code := range map[string]problem.Code{
		`{"type":"attach"}`: problem.Invalid,
		fmt.Sprintf(`{"type":"hello","key":%q}`, strings.Repeat("k", 5000)): problem.TooLarge,
	} {
		stranger := s.Dial()
		stranger.Raw(websocket.MessageText, []byte(first))
		stranger.WaitEnd(code)
	}
	forged := s.Session(machine, "work").Identity
	forged.Server += "}; kill-server"
	s.Open(machine, forged).WaitEnd(problem.Invalid)

	s.CLI("!", "pane", "send", machine, "work").Succeeds()
	rig.WaitReceived(t, received, "ok!")
}
