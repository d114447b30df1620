package qualification

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

	measureEcho(b, s, machine, tmux)

	var seen int
	pane, received := tmux.NewRecorder("paste", "")
	tab := s.Attach(machine, "paste")
	tab.TakeOver(0, 0)
	for _, size := range []int{400 << 10, 4000 << 10} {
		text := strings.Repeat("fifteen letters\n", size/16)
		rig.Measure(b, fmt.Sprintf("paste of %d KiB", size>>10), func() { seen = len(received()) }, func() {
			tab.Paste(pane, text)
			rig.Eventually(b, "it has arrived", func() bool { return len(received()) == seen+size })
		})
	}
}

// BenchmarkTLS has both a tab and its Machine's relay on plain HTTP, and then on TLS.
func BenchmarkTLS(b *testing.B) {
	const size = 100e6
	for _, scheme := range []string{"http", "https"} {
		rig.Once(b, scheme, func(b *testing.B) {
			var flags []string
			if scheme == "https" {
				flags = rig.NewCertificate(b, time.Hour, "127.0.0.1").Flags()
			}
			s, tmux := rig.NewServer(b, flags...), rig.NewTmux(b)
			m := s.AddMachine("m", tmux)
			m.Env = []string{"SSL_CERT_FILE=" + rig.AuthorityFile(b)}
			m.Connect()
			pane, tab := measureEcho(b, s, "m", tmux)

			content, path := noiseText(size), filepath.Join(rig.TempDir(b), "file")
			rig.Check(b, os.WriteFile(path, []byte(content), 0o600))
			rig.Measure(b, "download of 100 MB", nil, func() {
				rig.WantEqual(b, "the problem", tab.BeginDownload(pane, path).Receive(io.Discard).Problem, nil)
			})
			rig.Measure(b, "upload of 100 MB", func() { _ = os.Remove(filepath.Join(tmux.Dir, "file")) }, func() {
				rig.WantEqual(b, "the problem", tab.Upload(pane, "file", content).Problem, nil)
			})
		})
	}
}

func measureEcho(b *testing.B, s *rig.Server, machine string, tmux *rig.Tmux) (pane string, tab *rig.Tab) {
	pane = tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.WaitFor(pane, "ready")
	tab = s.Attach(machine, "echo")
	tab.TakeOver(200, 50)
	var seen int
	rig.Measure(b, "echo", func() { tab.Look(func(v *rig.View) { seen = v.Bytes }) }, func() {
		tab.Type(pane, "x")
		tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
	})
	return pane, tab
}
