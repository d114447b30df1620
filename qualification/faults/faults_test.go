package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheClusterKeepsItsPromisesUnderFaults(t *testing.T) {
	const mostOverlapping, mostMisses = 7, 10
	kinds, r := allKinds(), newTrial(t)
	play := func(kinds []kind, most int) {
		for _, round := range r.deal(kinds, most) {
			r.round(round)
		}
	}
	play(kinds, mostOverlapping)
	for qualifying() && r.total < 500 {
		play(kinds, mostOverlapping)
	}
	// One fault can hide another, as when a frozen node sends nothing to delay.
	for misses := 0; len(r.byKind) < len(kinds); misses++ {
		if misses == mostMisses {
			t.Fatalf("only these ever took effect: %v", r.byKind)
		}
		play(slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return r.byKind[k.name] > 0 }), 3)
	}

	h := r.history(r.writers)
	r.report(h)
	for _, violation := range h.Check() {
		t.Error(violation)
	}
}

func TestTheCheckerRejectsAServerWithoutTheDeadlineCheck(t *testing.T) {
	r := newTrial(t, serverIn(buildMutant(t, "../../ownership/incarnation.go", "in.clock() >= in.deadline", "false")))
	for range 5 {
		if r.round([]kind{databaseOutlastsLease}); r.onOwners == 2 {
			break
		}
	}
	violations := r.history(r.writers).Check()
	t.Log(violations)
	if !slices.ContainsFunc(violations, func(v history.Violation) bool { return v.Rule == history.OnlyOwnerDispatches }) {
		t.Fatal("the checker did not notice")
	}
}

// buildMutant builds a server with one text of one file replaced, and returns its directory.
func buildMutant(t *testing.T, file, text, replacement string) string {
	source := string(rig.Must(os.ReadFile(file))(t))
	if strings.Count(source, text) != 1 {
		t.Fatalf("%s must hold %q exactly once", file, text)
	}
	dir := t.TempDir()
	mutated, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	rig.Check(t, os.WriteFile(mutated, []byte(strings.Replace(source, text, replacement, 1)), 0o600))
	rig.Check(t, os.WriteFile(overlay, rig.Must(json.Marshal(map[string]any{"Replace": map[string]string{file: mutated}}))(t), 0o600))
	rig.Check(t, rig.Build(dir, "-overlay", overlay, "github.com/owlmux/owlmux/cmd/owlmux-server"))
	return dir
}
