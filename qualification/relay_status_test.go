package qualification

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestRelayStatus(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t)
	m := s.AddMachine("m", rig.NewTmux(t))
	m.State = filepath.Join(m.State, "[too long] for a socket's address"+strings.Repeat(".", 100))
	status := func(args ...string) *rig.Process {
		return rig.Run(t, nil, "", "owlmux-relay", append([]string{"status", "--state", m.State}, args...)...)
	}
	read := func() (got relay.Status) {
		p := status("--json")
		rig.Check(t, json.Unmarshal([]byte(p.Stdout()), &got))
		rig.WantEqual(t, "it exits with 0", p.Wait() == 0, got.State == relay.Connected)
		return got
	}
	status().Fails("not enrolled", "owlmux-relay enroll")
	m.Authorize()
	m.Enroll(string(m.Invitation.Token)).Succeeds()
	status().Fails("not running", "service install")

	m.StartRelay()
	first := read()
	rig.WantEqual(t, "the state", first.State, relay.Connected)
	rig.WantEqual(t, "the process", first.PID, m.Relay.PID())
	standby := rig.Start(t, nil, "owlmux-relay", "run", "--state", m.State)
	standby.WaitFor("Another connection holds this Machine")
	rig.WantEqual(t, "the status beside a second relay", read(), first)
	standby.Kill()
	rig.WantEqual(t, "the epoch", s.Machine("m").Epoch, 1)

	m.Relay.Signal(syscall.SIGSTOP)
	status().Fails("not answering", "resume or restart")
	m.Relay.Kill()
	rig.WantEqual(t, "the state after kill -9", read().State, relay.NotRunning)

	m.StartRelay()
	rig.WantEqual(t, "files: the state and one socket", len(rig.Must(os.ReadDir(m.State))(t)), 2)
	s.CLI("", "machines", "remove", "m").Succeeds()
	m.Relay.WaitFor("does not accept this relay's key")
	status().Fails("not connected since", "does not accept this relay's key", "machines reenroll")
}
