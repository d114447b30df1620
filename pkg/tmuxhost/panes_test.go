package tmuxhost_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestCaptureTakesOneProcessUnlessTmuxWouldMistakeTheName(t *testing.T) {
	tmux := rig.NewTmux(t)
	first := tmux.NewSession("first", "echo one; cat")
	second := tmux.NewSession("second", "echo two; cat")
	active := tmux.Run("split-window", "-P", "-F", "#{pane_id}", "-t", first, "echo three; cat")
	for pane, text := range map[string]string{first: "one", second: "two", active: "three"} {
		tmux.WaitFor(pane, text)
	}
	counting, calls := *tmux, filepath.Join(tmux.Dir, "calls")
	counting.Binary = filepath.Join(tmux.Dir, "tmux")
	rig.Check(t, os.WriteFile(counting.Binary, fmt.Appendf(nil, "#!/bin/sh\necho >>%s\nexec %s \"$@\"\n", calls, tmux.Binary), 0o700))
	host := newHost(t, &counting, "a", new(tmuxhost.Gates))
	rig.Must(host.Sessions(t.Context()))(t)

	for _, c := range [][2]string{{"first", "three 1"}, {" first ", "three 3"}, {first, "one 1"}, {"$1", "two 2"}} {
		name, want := c[0], c[1]
		rig.Check(t, os.Remove(calls))
		_, rows, err := host.Capture(t.Context(), name, 0)
		rig.Check(t, err)
		rig.WantEqual(t, "the text of "+name+", and its processes", fmt.Sprint(strings.Join(rows, ""), " ", len(rig.Must(os.ReadFile(calls))(t))), want)
	}
	// To tmux, a client's name means its session.
	tmux.AttachNative("second", 80, 24)
	for _, name := range []string{"fir", "f*", "first:0", "", "%9", tmux.Run("list-clients", "-F", "#{client_name}")} {
		_, _, err := host.Capture(t.Context(), name, 0)
		rig.WantProblem(t, err, problem.NotFound)
	}
}
