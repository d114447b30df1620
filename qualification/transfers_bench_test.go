package qualification

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkTransfers compares a tab's transfers with scp and sftp to the same sshd, from file to file.
func BenchmarkTransfers(b *testing.B) {
	const size = 100_000_000
	s, tmux, here := rig.NewServer(b), rig.NewTmux(b), rig.TempDir(b)
	m, pane := s.NewMachine("box", tmux), tmux.NewSession("work", "stty raw -echo; exec cat >/dev/null")
	tab := s.Attach("box", "work")
	tab.TakeOver(0, 0)
	local, remote, copied := filepath.Join(here, "file"), filepath.Join(tmux.Dir, "file"), filepath.Join(here, "copy")
	rig.Check(b, os.WriteFile(local, []byte(noiseText(size)), 0o600))

	succeeds := func(last transfer.Event) { rig.WantEqual(b, "the transfer's problem", last.Problem, nil) }
	up := func(size int64, content io.Reader) {
		succeeds(tab.BeginUpload(pane, false, transfer.File{Name: "file", Size: size}).Send(content).End())
	}
	noRemote, noCopy := func() { _ = os.Remove(remote) }, func() { _ = os.Remove(copied) }
	peak := func(after string) {
		status := rig.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID())))(b)
		fmt.Printf("the server's peak memory %s: %s\n", after, regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status)[1])
	}

	peak("at the start")
	for _, size := range []int64{size, 10 * size} {
		up(size, noise(size))
		succeeds(tab.BeginDownload(pane, "file").Receive(io.Discard))
		peak(fmt.Sprintf("after %d MB each way", size/1e6))
		noRemote()
	}
	rig.Measure(b, "100 kB up", noRemote, func() { up(100_000, noise(100_000)) })
	ours := [2]time.Duration{
		rig.Measure(b, "100 MB up", noRemote, func() {
			file := rig.Must(os.Open(local))(b)
			defer file.Close()
			up(size, file)
		}),
		rig.Measure(b, "100 MB down", noCopy, func() {
			file := rig.Must(os.Create(copied))(b)
			defer file.Close()
			succeeds(tab.BeginDownload(pane, "file").Receive(file))
		}),
	}

	host, options := rig.SSHOptions(b, m.SSHD, m.SSHD.Addr())
	run := func(program, stdin string, args ...string) func() {
		return func() {
			client := exec.Command(program, append(options, args...)...)
			client.Stdin = strings.NewReader(stdin)
			rig.Must(client.Output())(b)
		}
	}
	for _, c := range []struct {
		name     string
		up, down func()
	}{
		{"scp", run("scp", "", local, host+":"+remote), run("scp", "", host+":"+remote, copied)},
		{"sftp", run("sftp", "put "+local+" "+remote, "-b-", host), run("sftp", "get "+remote+" "+copied, "-b-", host)},
	} {
		up, down := rig.Measure(b, "100 MB up by "+c.name, noRemote, c.up), rig.Measure(b, "100 MB down by "+c.name, noCopy, c.down)
		fmt.Printf("%.2fx as fast as %s up, %.2fx down\n", up.Seconds()/ours[0].Seconds(), c.name, down.Seconds()/ours[1].Seconds())
	}
}
