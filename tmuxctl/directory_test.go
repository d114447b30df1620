package tmuxctl_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestADirectoryIsReadByteForByte(t *testing.T) {
	everyByte := make([]byte, 0, 255)
	for b := 1; b < 256; b++ {
		if b != '/' {
			everyByte = append(everyByte, byte(b))
		}
	}
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		tmux.Dir = filepath.Join(tmux.Dir, string(everyByte), "\n%end 1 1 1\n$x \\$y \\\\${z} $ \\012\\n #{pid} 語\n")
		rig.Check(t, os.MkdirAll(tmux.Dir, 0o700))
		tmux.NewShell("s")
		client := attach(tmux, ignore)
		rig.WantEqual(t, "the directory", rig.Must(tmuxctl.Directory(tmuxctl.Target{}).Do(t.Context(), client))(t), tmux.Dir)
		ofNoPane, _ := tmuxctl.Directory(tmuxctl.Target{Pane: 9}).Do(t.Context(), client)
		rig.WantEqual(t, "the directory of a pane that is gone", ofNoPane, "")
	})
}
