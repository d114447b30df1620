//go:build qualify

package qualification

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestTheCommandsForContributorsWork(t *testing.T) {
	for _, block := range slices.Concat(
		rig.Manual(t, "docs/testing.md", "Beside the peers", "sh"),
		rig.Manual(t, "docs/testing.md", "Other people's machines", "sh", "/path/to/tmux", rig.Must(exec.LookPath("tmux"))(t), "OWLMUX_QUALIFY=1", "OWLMUX_QUALIFY="),
		rig.Manual(t, "docs/testing.md", "The simulation", "sh"),
		rig.Manual(t, "docs/testing.md", "The soak", "sh", "30m", "8m"),
	) {
		script := exec.Command("sh", "-ec", block)
		script.Dir = rig.Root()
		if out, err := script.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") && !strings.Contains(string(out), "\nBenchmark") {
			t.Errorf("%s: %v\n%s", block, err, out)
		}
	}
}
