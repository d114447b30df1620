package qualification

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func newLog(tmux *rig.Tmux, name string, rows int) (pane string) {
	tmux.Run("set", "-g", "history-limit", fmt.Sprint(rows+100))
	pane = tmux.NewSession(name, fmt.Sprintf("seq -f 'line %%.0f of a long build log' %d; echo done; cat", rows))
	tmux.WaitFor(pane, "done")
	return pane
}

func typedText(size int) string { return strings.Repeat("fifteen letters\n", size/16) }

// cli is one of the operator's commands, without the rig's bookkeeping, which ssh does not pay for either.
func cli(b *testing.B, s *rig.Server, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), rig.BinDir()+"/owlmux-server", args...)
	cmd.Env = rig.Environment("OWLMUX_SERVER="+s.URL, "OWLMUX_API_KEY="+s.API.Key)
	return cmd
}

// BenchmarkCommands compares the operator's commands with "ssh host tmux ...", to the same tmux.
// The same tmux command with no ssh at all is the floor of both.
func BenchmarkCommands(b *testing.B) {
	rig.Once(b, "all", func(b *testing.B) {
		s, tmux := rig.NewServer(b), rig.NewTmux(b)
		tmux.NewSession("work", "stty raw -echo; exec cat >/dev/null")
		newLog(tmux, "log", 100_000)
		var near rig.Distance
		routes := []route{newRoute(b, s, "near", tmux, near, near), newRoute(b, s, "client", tmux, far, near), newRoute(b, s, "relay", tmux, near, far)}
		nearSSH, farSSH := routes[0].openSSH(b, near), routes[0].openSSH(b, far)

		const pasteStdin = "load-buffer - ; paste-buffer -d -r -t work"
		for _, c := range []struct{ name, stdin, ours, theirs string }{
			{"sessions list", "", "sessions list %s", "list-sessions"},
			{"pane capture", "", "pane capture %s log", "capture-pane -p -t log"},
			{"pane capture of 100,000 rows", "", "pane capture %s log --history 100000", "capture-pane -p -S - -t log"},
			{"pane send", "ls\r", "pane send %s work", "send-keys -t work ls Enter"},
			{"pane send of 100 KiB", typedText(100 << 10), "pane send %s work", pasteStdin},
			{"pane send of 1,000 KiB", typedText(1000 << 10), "pane send %s work", pasteStdin},
		} {
			run := func(cmd *exec.Cmd) {
				cmd.Stdin = strings.NewReader(c.stdin)
				rig.Must(cmd.Output())(b)
			}
			ours := func(r route) func() {
				once := func() { run(cli(b, r.client, strings.Fields(fmt.Sprintf(c.ours, r.Name))...)) }
				once()
				return once
			}
			remote := []string{"box", tmux.Binary, "-S", tmux.Socket, strings.ReplaceAll(c.theirs, ";", `\;`)}
			t := rig.InTurn(7, nil, ours(routes[0]), func() { run(nearSSH(b.Context(), "ssh", remote...)) }, func() { run(tmux.Command(strings.Fields(c.theirs)...)) })
			fmt.Printf("%s: %s, ssh %s, %.1fx; tmux alone %s, %.1fx\n", c.name, t[0], t[1], t[0].AsFastAs(t[1]), t[2], t[2].AsFastAs(t[1]))
			t = rig.InTurn(5, nil, ours(routes[1]), ours(routes[2]), func() { run(farSSH(b.Context(), "ssh", remote...)) })
			fmt.Printf("  at 50 ms: ssh %s; client away %s, %.1fx; relay away %s, %.1fx\n", t[2], t[0], t[0].AsFastAs(t[2]), t[1], t[1].AsFastAs(t[2]))
		}
	})
}

// BenchmarkGrowth times features at three sizes, each ten times the last. None should take much over ten times as long.
func BenchmarkGrowth(b *testing.B) {
	rig.Once(b, "all", func(b *testing.B) {
		s, machine, tmux := local(b)
		var names []string
		times := map[string][]string{}
		measure := func(name string, size int, work func()) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			times[name] = append(times[name], fmt.Sprintf("%d: %s", size, rig.InTurn(5, nil, work)[0]))
		}
		command := func(stdin string, args ...string) func() {
			return func() {
				cmd := cli(b, s, args...)
				cmd.Stdin = strings.NewReader(stdin)
				rig.Must(cmd.Output())(b)
			}
		}

		sink := tmux.NewSession("sink", "stty raw -echo; exec cat >/dev/null")
		for _, rows := range []int{3000, 30_000, 300_000} {
			name := fmt.Sprint("log", rows)
			pane := newLog(tmux, name, rows)
			session := s.Session(machine, name).Identity
			measure("rows of history by HTTP", rows, func() { rig.Must(s.API.History(b.Context(), machine, session, pane, tmuxctl.Span{Rows: rows}))(b) })
			measure("rows of a transcript by HTTP", rows, func() { rig.Must(s.API.Transcript(b.Context(), machine, pane))(b) })
			measure("rows of pane capture --all", rows, command("", "pane", "capture", machine, pane, "--all"))
			measure("rows that a wait searches by HTTP", rows, func() {
				rig.Must(s.API.Wait(b.Context(), machine, workspace.WaitRequest{Target: pane, Pattern: "^absent$"}))(b)
			})
			measure("rows above what pane wait finds", rows, command("", "pane", "wait", machine, pane, "--pattern", "^done$"))
			tmux.Run("kill-session", "-t", name)
		}
		for _, size := range []int{10 << 10, 100 << 10, 1000 << 10} {
			measure("bytes sent by HTTP", size, func() { rig.Check(b, s.API.Send(b.Context(), machine, sink, []byte(typedText(size)), false)) })
			measure("bytes with a NUL, by pane send", size/10, command("\x00"+typedText(size/10), "pane", "send", machine, sink))
		}

		pane, received := tmux.NewRecorder("paste", "")
		tab := s.Attach(machine, "paste")
		tab.TakeOver(0, 0)
		pasted := 0
		for _, size := range []int{40 << 10, 400 << 10, 4000 << 10} {
			measure("bytes pasted in a tab", size, func() {
				tab.Paste(pane, typedText(size))
				pasted += size
				rig.Eventually(b, "it has arrived", func() bool { return len(received()) == pasted })
			})
		}
		tab.Close()
		rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })

		have := 2
		for _, sessions := range []int{5, 50, 500} {
			for ; have < sessions; have++ {
				tmux.Run("new-session", "-d", "cat", "-")
			}
			measure("sessions listed by HTTP", sessions, func() { rig.Must(s.API.Sessions(b.Context(), machine))(b) })
			measure("sessions in sessions list", sessions, command("", "sessions", "list", machine))
			measure("sessions beside pane capture", sessions, command("", "pane", "capture", machine, "sink"))
		}
		for _, name := range names {
			fmt.Printf("%s: %s\n", name, strings.Join(times[name], "; "))
		}
	})
}
