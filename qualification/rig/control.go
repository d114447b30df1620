package rig

import (
	"io"
	"strings"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Plain runs a command through a plain tmux process.
func Plain[T any](m *Tmux, command tmuxctl.Command[T]) (T, error) {
	script := Must(command.Script())(m.t)
	process := m.Command("-N", "source-file", "-")
	process.Stdin = strings.NewReader(script.Input)
	stdout, _ := process.Output()
	return script.Result(stdout)
}

// Control attaches a control client to the first session. It reaches tmux through link.
func (m *Tmux) Control(notify func(tmuxctl.Notification), link func(io.ReadWriter) io.ReadWriter) *tmuxctl.Client {
	process := m.Command(tmuxctl.AttachArgs(Must(Plain(m, tmuxctl.Survey()))(m.t).Server, 0)...)
	stdin, stdout := Must(process.StdinPipe())(m.t), Must(process.StdoutPipe())(m.t)
	Check(m.t, process.Start())
	client := tmuxctl.NewClient(link(struct {
		io.Reader
		io.Writer
	}{stdout, stdin}), tmuxctl.NewGate(), notify)
	m.t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		<-client.Done()
	})
	Check(m.t, client.WaitAttached(m.t.Context()))
	return client
}
