package qualification

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

const paneStates = "#{session_name} #{window_index} #{window_name} #{window_active} #{window_layout} #{window_zoomed_flag} #{pane_active}"

func layoutOf(tab *rig.Tab) (layout projection.Layout) {
	tab.Look(func(v *rig.View) { layout = *v.Layout })
	return layout
}

func TestVerbs(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		s := server.In(t)
		tmux.NewShell("other")
		tmux.Run("set", "-g", "automatic-rename", "off")
		machine := s.NewMachine(filepath.Base(tmux.Dir), tmux).Name
		for name, test := range map[string]func(*testing.T, *rig.Server, string, *rig.Tmux){
			"effects": verbsHaveTheirEffect, "refusals": verbsAreRefused, "names": namesStayText, "dividers": eachDividerMovesItself,
			"shown": verbsStartFromWhatIsShown, "lone": verbsTakeARowOfOneCell,
			"narrow": noPaneGetsOneColumn,
		} {
			t.Run(name, func(t *testing.T) {
				tmux.In(t).NewShell(name)
				test(t, s.In(t), machine, tmux.In(t))
			})
		}
	})
}

func verbsHaveTheirEffect(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	tab := s.Attach(machine, "effects")
	tab.TakeOver(81, 25)
	const where = "#{window_index}.#{pane_index} #{pane_width}x#{pane_height}"
	for _, step := range []struct {
		verb api.Request
		want string
	}{
		{api.Request{Verb: "split_right"}, "0.1 40x25"},
		{api.Request{Verb: "split_down"}, "0.2 40x12"},
		{api.Request{Verb: "pane_up"}, "0.1 40x12"},
		{api.Request{Verb: "pane_down"}, "0.2 40x12"},
		{api.Request{Verb: "pane_left"}, "0.0 40x25"},
		{api.Request{Verb: "last_pane"}, "0.2 40x12"},
		{api.Request{Verb: "next_pane"}, "0.0 40x25"},
		{api.Request{Verb: "resize_right", Cells: 5}, "0.0 45x25"},
		{api.Request{Verb: "resize_left"}, "0.0 44x25"},
		{api.Request{Verb: "resize_pane", Cols: 30}, "0.0 30x25"},
		{api.Request{Verb: "pane_right"}, "0.2 50x12"},
		{api.Request{Verb: "resize_up", Cells: 3}, "0.2 50x15"},
		{api.Request{Verb: "resize_down"}, "0.2 50x14"},
		{api.Request{Verb: "zoom"}, "0.2 81x25"},
		{api.Request{Verb: "zoom"}, "0.2 50x14"},
		{api.Request{Verb: "new_window"}, "1.0 81x25"},
		{api.Request{Verb: "new_window"}, "2.0 81x25"},
		{api.Request{Verb: "next_window"}, "0.2 50x14"},
		{api.Request{Verb: "previous_window"}, "2.0 81x25"},
		{api.Request{Verb: "window_at", Index: 1}, "1.0 81x25"},
		{api.Request{Verb: "last_window"}, "2.0 81x25"},
		{api.Request{Verb: "split_down"}, "2.1 81x12"},
	} {
		tab.Do(step.verb)
		rig.WantEqual(t, "after "+string(step.verb.Verb), tmux.Format("effects:", where), step.want)
		// The layout comes before "done".
		layout := layoutOf(tab)
		active := layout.Panes[slices.IndexFunc(layout.Panes, func(p projection.Pane) bool { return p.Active })]
		rig.WantEqual(t, "the layout's active pane", fmt.Sprint(active.ID, active.Cols), tmux.Format("effects:", "#{pane_id} #{pane_width}"))
	}
	tab.TakeOver(101, 25)
	tab.Do(api.Request{Verb: "next_layout"})
	rig.WantEqual(t, "after next_layout", tmux.Format("effects:", where), "2.1 50x25")
	tab.WaitRefusals()

	// Keys sent before the answer reach the pane that the verb makes.
	tab.Send(api.Request{Type: "verb", Verb: "new_window"})
	tab.Type(projection.ActivePane.String(), "echo $((6*7))\r")
	rig.Eventually(t, "the window exists", func() bool { return tmux.Format("effects:", "#{window_index}") == "3" })
	tmux.WaitFor("effects:3", "42")
	tab.Wait("it is done", func(v *rig.View) bool { return len(v.Layout.Windows) == 4 })

	tab.Do(api.Request{Verb: "kill_window", Window: new(layoutOf(tab).Window)})
	tab.Do(api.Request{Verb: "kill_pane", Pane: &layoutOf(tab).Panes[0].ID})
	rig.WantEqual(t, "panes by window", tmux.Run("list-windows", "-t", "effects", "-F", "#{window_panes}"), "3\n1\n1")
	tab.Send(api.Request{Type: "verb", Verb: "kill_session"})
	tab.WaitEnd(problem.Ended)
	tmux.Run("has-session", "-t", "=other")
}

func verbsStartFromWhatIsShown(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	directory := rig.Must(filepath.EvalSymlinks(rig.TempDir(t)))(t)
	aside := tmux.Run("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", "shown:", "-c", directory, "cat")
	tmux.Run("new-window", "-d", "-t", "shown:", "cat", ";", "new-window", "-d", "-t", "shown:", "cat")
	tab := s.Attach(machine, "shown")
	windows := layoutOf(tab).Windows
	for verb, want := range map[tmuxctl.Verb]int{"window_at": 0, "next_window": 2, "previous_window": 0, "last_window": 0} {
		tab.TakeOver(0, 0)
		tab.Do(api.Request{Verb: "select_window", Window: &windows[0].ID})
		tab.Send(api.Request{Type: "release"})
		tab.Do(api.Request{Verb: "select_window", Window: &windows[1].ID})
		tab.TakeOver(0, 0)
		tab.Do(api.Request{Verb: verb})
		rig.WantEqual(t, "the window after "+string(verb), layoutOf(tab).Window, windows[want].ID)
	}

	for _, verb := range []tmuxctl.Verb{"split_right", "new_window"} {
		tab.Do(api.Request{Verb: "select_window", Window: &windows[0].ID})
		tmux.Run("select-pane", "-t", "shown:0.0")
		tab.Do(api.Request{Verb: verb, Pane: paneID(t, aside)})
		rig.Eventually(t, string(verb)+" starts where the pane named is", func() bool { return tmux.Format("shown:", "#{pane_current_path}") == directory })
	}
	tab.WaitRefusals()
}

// Only a layout that a user's script wrote has such a row.
func verbsTakeARowOfOneCell(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	cells := "80x24,0,0{80x24,0,0,0}"
	var checksum uint16
	for _, c := range []byte(cells) {
		checksum = bits.RotateLeft16(checksum, -1) + uint16(c)
	}
	tmux.Run("select-layout", "-t", "lone:", fmt.Sprintf("%04x,%s", checksum, cells))
	tab := s.Attach(machine, "lone")
	tab.TakeOver(0, 0)
	tab.Do(api.Request{Verb: "rename_window", Name: "renamed"})
	rig.WantEqual(t, "its name", tmux.Format("lone:", "#W"), "renamed")
}

func verbsAreRefused(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	tmux.Run("split-window", "-t", "refusals:")
	tab := s.Attach(machine, "refusals")
	layout, foreign := layoutOf(tab), layoutOf(s.Attach(machine, "other"))
	refused := func(code problem.Code, verbs ...api.Request) {
		t.Helper()
		before := tmux.Run("list-panes", "-a", "-F", paneStates)
		for _, verb := range verbs {
			tab.Do(verb)
			tab.Look(func(v *rig.View) {
				rig.WantEqual(t, "refusals of "+string(verb.Verb), fmt.Sprint(v.Refusals), fmt.Sprint([]problem.Code{code}))
				v.Refusals = nil
			})
		}
		rig.WantEqual(t, "tmux after refusals", tmux.Run("list-panes", "-a", "-F", paneStates), before)
	}
	for _, verb := range []tmuxctl.Verb{"new_window", "split_down", "zoom", "rename_window", "kill_pane", "kill_window", "kill_session"} {
		refused(problem.NotWriter, api.Request{Verb: verb, Name: "x", Pane: &layout.Panes[0].ID, Window: &layout.Window})
	}

	tab.TakeOver(0, 0)
	refused(problem.Invalid,
		api.Request{Verb: "kill-server"}, api.Request{Verb: "pane_"}, api.Request{},
		api.Request{Verb: "kill_pane"}, api.Request{Verb: "kill_pane", Pane: new(projection.ActivePane)}, api.Request{Verb: "kill_window"},
		api.Request{Verb: "rename_window", Name: " "}, api.Request{Verb: "rename_session", Name: "a\nkill-server"},
		api.Request{Verb: "resize_pane", Cols: -1}, api.Request{Verb: "resize_up", Cells: 1 << 40})
	refused(problem.TooLarge, api.Request{Verb: "rename_window", Name: strings.Repeat("é", 257)})
	refused(problem.NotFound, api.Request{Verb: "kill_pane", Pane: &foreign.Panes[0].ID})
	refused(problem.TmuxFailed,
		api.Request{Verb: "kill_window", Window: &foreign.Window}, api.Request{Verb: "window_at", Index: 7},
		api.Request{Verb: "rename_session", Name: "other"})
}

func namesStayText(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	tab := s.Attach(machine, "names")
	session := s.Session(machine, "names").ID.String() + ":"
	tab.TakeOver(0, 0)
	for _, name := range []string{"日本語", "a b", "it's", "#{pid}", "#(echo ran)", "-t", "<b>", `"; kill-server`, "~", strings.Repeat("é", 256)} {
		tab.Do(api.Request{Verb: "rename_window", Name: name})
		tab.Do(api.Request{Verb: "rename_session", Name: " " + name + "\r\n"})
		rig.WantEqual(t, "tmux's names", tmux.Format(session, "#S|#W"), name+"|"+name)
		rig.WantEqual(t, "the layout's", layoutOf(tab).Name+"|"+layoutOf(tab).Windows[0].Name, name+"|"+name)
	}

	// A new pane starts where its neighbour is.
	directory := filepath.Join(rig.TempDir(t), "a #{pid} #(echo ran)")
	rig.Check(t, os.Mkdir(directory, 0o700))
	tab.Type(projection.ActivePane.String(), "cd '"+directory+"'\r")
	for _, verb := range []tmuxctl.Verb{"split_right", "new_window", "zoom"} {
		rig.Eventually(t, "the pane is in the directory", func() bool { return tmux.Format(session, "#{pane_current_path}") == directory })
		tab.Do(api.Request{Verb: verb})
	}
}

func eachDividerMovesItself(t *testing.T, s *rig.Server, machine string, _ *rig.Tmux) {
	tab := s.Attach(machine, "dividers")
	tab.TakeOver(400, 200)
	random := rand.New(rand.NewPCG(1, 2))
	moved := map[int]int{}
	// These first splits make a line that only the pane after it can move.
	splits := []tmuxctl.Verb{"split_right", "pane_left", "split_down", "split_right", "pane_up", "split_right"}
	for range 4 {
		splits = append(splits, "next_pane", []tmuxctl.Verb{"split_right", "split_down"}[random.IntN(2)])
	}
	for _, verb := range splits {
		tab.Do(api.Request{Verb: verb})
		if !strings.HasPrefix(string(verb), "split") {
			continue
		}
		for i := range layoutOf(tab).Dividers {
			layout := layoutOf(tab)
			want, by := layout.Dividers[i], 1-2*random.IntN(2)
			pane := layout.Panes[slices.IndexFunc(layout.Panes, func(p projection.Pane) bool { return p.ID == want.Pane })]
			resize := api.Request{Verb: "resize_pane", Pane: &pane.ID}
			if want.Vertical {
				resize.Cols, want.X = pane.Cols+want.Sign*by, want.X+by
			} else {
				resize.Rows, want.Y = pane.Rows+want.Sign*by, want.Y+by
			}
			tab.Do(resize)
			rig.WantEqual(t, "the divider", layoutOf(tab).Dividers[i], want)
			moved[want.Sign]++
		}
	}
	if moved[1] == 0 || moved[-1] == 0 {
		t.Fatalf("dividers moved, by sign: %v", moved)
	}
}

func noPaneGetsOneColumn(t *testing.T, s *rig.Server, machine string, tmux *rig.Tmux) {
	tmux.Run("set", "-t", "narrow", "default-command", "exec cat")
	tab := s.Attach(machine, "narrow")
	tab.TakeOver(80, 40)
	random := rand.New(rand.NewPCG(3, 4))
	verbs := []tmuxctl.Verb{"split_right", "split_down", "next_pane", "next_pane", "resize_pane", "resize_left", "resize_right", "next_layout", "zoom"}
	narrowest := 80
	for range rig.Rounds(150) {
		if panes := layoutOf(tab).Panes; len(panes) > 8 {
			tab.Do(api.Request{Verb: "kill_pane", Pane: &panes[0].ID})
		}
		if random.IntN(6) == 0 {
			tab.TakeOver(2+random.IntN(120), 40)
		}
		tab.Do(api.Request{Verb: verbs[random.IntN(len(verbs))], Cols: 1 + random.IntN(2)*200, Cells: random.IntN(100)})
		for _, p := range layoutOf(tab).Panes {
			narrowest = min(narrowest, p.Cols)
		}
	}
	// A tmux that can bear it is left to do as it likes.
	want := map[bool]int{true: 2, false: 1}[tmux.Format("narrow:", "#{version}") < "3.6"]
	rig.WantEqual(t, "the narrowest pane", narrowest, want)
}

func TestControlMovesOnlyWithinAPage(t *testing.T) {
	t.Parallel()
	s, machine, tmux := local(t)
	pane, received := tmux.NewRecorder("work", "")
	session := s.Session(machine, "work")
	open := func(page string) *rig.Tab {
		tab := s.Dial()
		tab.Send(api.Request{Type: "hello", Key: s.API.Key})
		tab.Send(api.Request{Type: "attach", Machine: machine, Session: &session.ID, Server: session.Server, Page: page})
		tab.WaitLive()
		return tab
	}
	takeAndType := func(tab *rig.Tab, keys string) {
		tab.Send(api.Request{Type: "take"})
		tab.Type(pane, keys)
	}
	first, second, stranger, unnamed := open("ours"), open("ours"), open("theirs"), open("")

	takeAndType(first, "1")
	rig.WaitReceived(t, received, "1")
	for _, tab := range []*rig.Tab{stranger, unnamed} {
		tab.WaitControl(workspace.Held)
		takeAndType(tab, "x")
		tab.WaitRefusals(problem.ControlHeld, problem.NotWriter)
	}
	takeAndType(second, "2")
	rig.WaitReceived(t, received, "12")
	first.WaitControl(workspace.Free)
	first.Type(pane, "x")
	first.WaitRefusals(problem.NotWriter)

	// Having no page is not sharing one.
	unnamed.TakeOver(0, 0)
	open("").WaitControl(workspace.Held)
	takeAndType(first, "x")
	first.WaitRefusals(problem.ControlHeld, problem.NotWriter)
	rig.WantEqual(t, "what the program read", received(), "12")
}

func TestKeysFollowTheUsersTmux(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		s := server.In(t)
		tmux.NewShell("work")
		tab := s.Attach(s.NewMachine(filepath.Base(tmux.Dir), tmux).Name, "work")
		wantKeys := func(prefixes string, want map[string]string) {
			t.Helper()
			tab.Wait("the prefixes are "+prefixes, func(v *rig.View) bool { return v.Keys != nil && fmt.Sprint(v.Keys.Prefixes) == prefixes })
			got := map[string]string{}
			tab.Look(func(v *rig.View) {
				for _, b := range v.Keys.Bindings {
					got[b.Key] = fmt.Sprint(b.Action, " ", b.Index+b.Cells, " ", b.Repeats, " ", b.Root)
				}
			})
			for key, action := range want {
				if !strings.HasPrefix(got[key], action) || action == "" && got[key] != "" {
					t.Errorf("%s is bound to %q, not %q", key, got[key], action)
				}
			}
		}
		wantKeys("[C-b]", map[string]string{
			"c": "new_window", "n": "next_window", "p": "previous_window", "l": "last_window", "0": "window_at 0", "9": "window_at 9",
			"%": "split_right", `"`: "split_down", "z": "zoom", "Left": "pane_left 0 true false", "M-Up": "resize_up 5", "o": "next_pane",
			";": "last_pane", "[": "copy_mode", "d": "detach", "x": "kill_pane", "&": "kill_window", ",": "rename_window",
			"$": "rename_session", "s": "choose", "?": "list_keys", "(": "previous_session", "C-b": "send_prefix", "Space": "next_layout",
			"t": "", "!": "", "'": "",
		})

		config := filepath.Join(tmux.Dir, "tmux.conf")
		rig.Check(t, os.WriteFile(config, []byte(`
unbind -a
bind | split-window -h -c "#{pane_current_path}"
bind - { splitw -v -c '#{pane_current_path}'; display done }
bind -r H resize-pane -L 12
bind -n M-\" select-pane -t :.+
bind -n M-3 selectw -t 3
bind -n C-h if-shell true 'send-keys C-h' 'select-pane -L'
bind é kill-pane
bind e new-window htop
bind k kill-pane -a
set -g prefix C-a
set -g prefix2 F12
`), 0o600))
		tmux.Run("source-file", config)
		tab.TakeOver(0, 0)
		tab.Do(api.Request{Verb: "zoom"})
		wantKeys("[C-a F12]", map[string]string{
			"|": "split_right", "-": "split_down", "H": "resize_left 12 true false", `M-"`: "next_pane 0 false true",
			"M-3": "window_at 3 false true", "é": "kill_pane", "C-h": "", "e": "", "k": "", "c": "",
		})
	})
}
