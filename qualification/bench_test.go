package qualification

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func BenchmarkStart(b *testing.B) {
	s, _, _ := local(b)
	rig.Measure(b, "after Ctrl-C", func() { s.Interrupt() }, s.Start)
	rig.Measure(b, "after kill -9", func() { s.Kill() }, s.Start)
}

func BenchmarkTab(b *testing.B) {
	s, machine, tmux := local(b)
	tmux.NewShell("small")
	tmux.Run("set", "-g", "history-limit", "500000")
	tmux.WaitFor(tmux.NewSession("large", "seq 500000; cat"), "500000")
	for _, name := range []string{"small", "large"} {
		session := s.Session(machine, name).Identity
		open := func() {
			tab := s.Open(machine, session)
			tab.WaitLive()
			tab.Close()
		}
		rig.Measure(b, "first screen of a closed session, "+name+" history", func() {
			rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })
		}, open)
		rig.Measure(b, "first screen of an open session, "+name+" history", nil, open)
	}

	pane := tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.WaitFor(pane, "ready")
	tab := s.Attach(machine, "echo")
	tab.TakeOver(200, 50)
	var seen int
	rig.Measure(b, "echo", func() { tab.Look(func(v *rig.View) { seen = v.Bytes }) }, func() {
		tab.Type(pane, "x")
		tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
	})

	pane, received := tmux.NewRecorder("paste", "")
	tab = s.Attach(machine, "paste")
	tab.TakeOver(0, 0)
	for _, size := range []int{400 << 10, 4000 << 10} {
		text := strings.Repeat("fifteen letters\n", size/16)
		rig.Measure(b, fmt.Sprintf("paste of %d KiB", size>>10), func() { seen = len(received()) }, func() {
			tab.Paste(pane, text)
			rig.Eventually(b, "it has arrived", func() bool { return len(received()) == seen+size })
		})
	}
}

// BenchmarkCommands compares the operator's commands with "ssh host tmux ...", to the same tmux.
func BenchmarkCommands(b *testing.B) {
	s, machine, tmux := local(b)
	tmux.NewSession("work", "stty raw -echo; exec cat >/dev/null")
	tmux.Run("set", "-g", "history-limit", "100000")
	tmux.WaitFor(tmux.NewSession("log", "seq -f 'line %g of a long build log' 100000; cat"), "100000")
	overSSH := sshTo(b, tmux)

	const pasteStdin = `load-buffer - \; paste-buffer -d -r -t work`
	large := strings.Repeat("fifteen letters\n", 100<<10/16)
	for _, c := range []struct {
		name, stdin string
		ours        []string
		theirs      string
	}{
		{"sessions list", "", []string{"sessions", "list", machine}, "list-sessions"},
		{"pane capture", "", []string{"pane", "capture", machine, "log"}, "capture-pane -p -t log"},
		{"pane capture of 100,000 rows", "", []string{"pane", "capture", machine, "log", "--history", "100000"}, "capture-pane -p -S - -t log"},
		{"pane send", "ls\r", []string{"pane", "send", machine, "work"}, "send-keys -t work ls Enter"},
		{"pane send of 100 KiB", large, []string{"pane", "send", machine, "work"}, pasteStdin},
		{"pane send of 1000 KiB", strings.Repeat(large, 10), []string{"pane", "send", machine, "work"}, pasteStdin},
	} {
		ours := rig.Measure(b, c.name, nil, func() { s.CLI(c.stdin, c.ours...).Succeeds() })
		theirs := rig.Measure(b, c.name+" by ssh", nil, func() { overSSH(c.stdin, c.theirs) })
		fmt.Printf("%s: %.1fx as fast as ssh\n", c.name, theirs.Seconds()/ours.Seconds())
	}
}

func sshTo(b *testing.B, tmux *rig.Tmux) func(stdin, command string) {
	sshd := rig.NewSSHD(b)
	host, options := rig.SSHOptions(b, sshd, sshd.Addr())
	return func(stdin, command string) {
		client := exec.Command("ssh", append(options, host, tmux.Binary, "-S", tmux.Socket, command)...)
		client.Stdin = strings.NewReader(stdin)
		rig.Must(client.Output())(b)
	}
}
