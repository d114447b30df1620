package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(rig.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func write(t *testing.T, text string, path ...string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
	rig.Check(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o644))
}

// try runs a script with a developer's environment, for as long as it takes. Its arguments start at $1.
func try(dir, script string, args ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func run(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	out, err := try(dir, script, args...)
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", script, args, err, out)
	}
	return out
}

func tool(t *testing.T, name string) string {
	t.Helper()
	return rig.Must(filepath.Abs(run(t, "", `command -v "$1" || { echo "run scripts/setup"; false; }`, name)))(t)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("no %q in:\n%s", phrase, text)
		}
	}
}
