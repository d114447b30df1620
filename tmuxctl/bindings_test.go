package tmuxctl

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkBinding requires that what a line is taken to mean can be carried out.
func checkBinding(t interface{ Fatalf(string, ...any) }, line string) {
	binding, known := parseBinding(line)
	if !known {
		return
	}
	clients := slices.Contains(strings.Fields("next_pane send_prefix copy_mode detach choose list_keys next_session previous_session"), binding.Action)
	_, err := Action{Verb: Verb(binding.Action), Name: "x", Index: binding.Index, Cells: binding.Cells}.command()
	if binding.Key == "" || clients == (err == nil) {
		t.Fatalf("%q gave %+v, and %v", line, binding, err)
	}
}

func TestBindingsMeanVerbs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		meaning := rapid.SampledFrom(meanings).Draw(t, "meaning")
		command := rapid.StringMatching(meaning.command().String()).Draw(t, "command")
		key := rapid.StringMatching(`(C-)?(M-)?[a-z%|é]|\\[";#]|'M-"'`).Draw(t, "key")
		checkBinding(t, "bind-key -r -T prefix "+key+"   "+command)
	})
}

func FuzzBindings(f *testing.F) {
	f.Add(`bind-key -T prefix \" split-window -c "#{pane_current_path}"`)
	f.Add(`bind-key -r -T prefix 'M-"' resize-pane -U 5`)
	f.Fuzz(func(t *testing.T, line string) { checkBinding(t, line) })
}
