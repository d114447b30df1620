package cluster

import (
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkRelay reads the memory of a new relay for each sample.
func BenchmarkRelay(b *testing.B) {
	const size = 100_000_000
	rig.Once(b, "resident", func(b *testing.B) {
		var f figures
		defer f.print()
		node, tmux := rig.NewServer(b), rig.NewTmux(b)
		m, pane := node.NewMachine("m", tmux), tmux.NewSession("work", "stty raw -echo; exec cat >/dev/null")
		// It is built as "make build" does, without the C library.
		released := rig.TempDir(b)
		b.Setenv("CGO_ENABLED", "0")
		rig.Check(b, rig.Build(released, "github.com/owlmux/owlmux/cmd/owlmux-relay"))
		for range runs {
			m.Relay.Kill()
			m.Relay = rig.Start(b, nil, released+"/owlmux-relay", "run", "--state", m.State)
			m.Relay.WaitFor("relay connected")
			f.add("idle, MiB", m.Relay.Mebibytes("VmRSS"))
			tab := node.Attach("m", "work")
			tab.TakeOver(0, 0)
			noise := io.LimitReader(rand.NewChaCha8([32]byte{}), size)
			rig.WantEqual(b, "the upload's problem", tab.BeginUpload(pane, false, transfer.File{Name: "file", Size: size}).Send(noise).End().Problem, nil)
			rig.WantEqual(b, "the download's problem", tab.BeginDownload(pane, "file").Receive(io.Discard).Problem, nil)
			f.add("after 100 MB each way, MiB", m.Relay.Mebibytes("VmRSS"))
			f.add("at its peak, MiB", m.Relay.Mebibytes("VmHWM"))
			rig.Check(b, os.Remove(tmux.Dir+"/file"))
		}
	})
}
