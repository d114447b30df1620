package matrix

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// visit is a user's stay in a new session, through the protocol.
type visit struct {
	*testing.T
	server  *rig.Server
	machine string
	tmux    *rig.Tmux
	session tmuxhost.Session
	tab     *rig.Tab
	words   int
}

// newVisit creates a session, and so a tmux server if none runs, and opens it as an observer.
func newVisit(t *testing.T, server *rig.Server, machine *rig.Machine) *visit {
	t.Helper()
	v := &visit{T: t, server: server.In(t), machine: machine.Name, tmux: machine.Tmux.In(t)}
	v.session = rig.Must(server.API.NewSession(t.Context(), v.machine, api.NewSession{Name: "work"}))(t)
	v.tab = v.server.Open(v.machine, v.session.Identity)
	v.tab.WaitLive()
	return v
}

// work does a little of everything, and ends by killing the session.
func (v *visit) work() {
	pid := v.tmux.PID()
	v.tab.TakeOver(120, 40)
	v.echo(v.tab.Type)
	v.echo(v.paste)
	v.echo(v.send)

	panes := len(v.layout().Panes)
	v.do(api.Request{Verb: "split_right"})
	if len(v.layout().Panes) <= panes {
		v.Fatalf("the split made no pane: %+v", v.layout())
	}
	v.echo(v.tab.Type)
	v.do(api.Request{Verb: "zoom"})
	rig.WantEqual(v, "the panes shown when zoomed", len(v.layout().Panes), 1)
	v.do(api.Request{Verb: "zoom"})
	v.do(api.Request{Verb: "resize_pane", Cols: 30})
	rig.WantEqual(v, "the pane's width", v.active().Cols, 30)
	v.do(api.Request{Verb: tmuxctl.KillPane, Pane: new(v.active().ID)})

	first := v.layout().Window
	v.do(api.Request{Verb: "new_window"})
	second := v.layout().Window
	v.do(api.Request{Verb: "rename_window", Name: "日本語"})
	word := v.echo(v.tab.Type)
	v.wantListed("#{window_id} #{window_name}", second.String()+" 日本語", "list-windows", "-a")
	v.readAndUpload(word)
	v.do(api.Request{Verb: "window_at", Index: v.layout().Windows[0].Index})
	rig.WantEqual(v, "the window shown", v.layout().Window, first)
	v.do(api.Request{Verb: tmuxctl.KillWindow, Window: &second})

	rig.WantEqual(v, "the tmux server", v.tmux.PID(), pid)
	rig.WantEqual(v, "the buffers left", len(list(v.tmux, "", "list-buffers")), 0)
	v.tab.Send(api.Request{Type: "verb", Verb: "kill_session"})
	v.tab.WaitEnd(problem.Ended)
}

// readAndUpload uses what goes by other ways than the tab's control client.
func (v *visit) readAndUpload(word string) {
	pane := v.active().ID.String()
	for what, text := range map[string]string{
		"capture": rig.Must(v.server.API.Capture(v.Context(), v.machine, "work", 100))(v).Text,
		"history": rig.Must(v.server.API.History(v.Context(), v.machine, v.session.Identity, pane, tmuxctl.Span{Rows: 100}))(v).Text,
	} {
		if !strings.Contains(text, word) || strings.Contains(text, "hooked") {
			v.Fatalf("the %s lacks %s, or holds a hook's output:\n%s", what, word, text)
		}
	}
	rig.Eventually(v, "the overview shows "+word, func() bool {
		overview := fmt.Sprint(rig.Must(v.server.API.Overview(v.Context(), v.machine))(v))
		return strings.Contains(overview, word) && !strings.Contains(overview, "hooked")
	})
	sent := v.tab.Upload(pane, word+"txt", word)
	if len(sent.Paths) != 1 {
		v.Fatalf("the upload ended as %+v: %v", sent, sent.Problem)
	}
	// An upload obeys the account's umask, which may leave it readable to root alone.
	rig.Check(v, os.Chmod(sent.Paths[0], 0o600))
	if got, end := v.tab.Download(pane, sent.Paths[0]); got != word {
		v.Fatalf("the download is %q, not %q: %v", got, word, end.Problem)
	}
	rig.Check(v, os.Remove(sent.Paths[0]))
}

// do requires that the verb is accepted, and that the tab comes to show tmux's layout.
func (v *visit) do(verb api.Request) {
	v.Helper()
	v.tab.Do(verb)
	v.tab.Look(func(view *rig.View) {
		rig.WantEqual(v, "the refusals of "+string(verb.Verb), fmt.Sprint(view.Refusals), "[]")
	})
	v.waitLayout()
}

func (v *visit) waitLayout() {
	v.Helper()
	var shown, actual []string
	if !rig.HoldsInTime(func() bool {
		shown = nil
		for _, p := range v.layout().Panes {
			shown = append(shown, fmt.Sprintf("%s %dx%d+%d+%d %t", p.ID, p.Cols, p.Rows, p.X, p.Y, p.Active))
		}
		actual = list(v.tmux, "#{pane_id} #{pane_width}x#{pane_height}+#{pane_left}+#{pane_top} #{?pane_active,true,false}",
			"list-panes", "-t", v.session.ID.String()+":", "-f", "#{?window_zoomed_flag,#{pane_active},1}")
		return slices.Equal(shown, actual)
	}) {
		v.Fatalf("the tab shows %q, and tmux has %q", shown, actual)
	}
	v.tab.WaitLive()
}

// echo has the active pane's shell print a new word, which its command does not hold.
func (v *visit) echo(enter func(pane, text string)) (word string) {
	v.Helper()
	pane := v.active().ID.String()
	v.words++
	enter(pane, fmt.Sprintf("echo wo'rd%d.'\r", v.words))
	word = fmt.Sprintf("word%d.", v.words)
	v.tab.WaitText(pane, word)
	return word
}

func (v *visit) paste(pane, text string) {
	v.tab.Paste(pane, strings.TrimSuffix(text, "\r"))
	v.tab.Type(pane, "\r")
}

func (v *visit) send(pane, text string) {
	rig.Check(v, v.server.API.Send(v.Context(), v.machine, pane, []byte(text), true))
	v.tab.WaitControl("free")
	v.tab.TakeOver(120, 40)
}

func (v *visit) layout() (layout *projection.Layout) {
	v.tab.Look(func(view *rig.View) { layout = view.Layout })
	return layout
}

func (v *visit) active() projection.Pane {
	panes := v.layout().Panes
	return panes[slices.IndexFunc(panes, func(p projection.Pane) bool { return p.Active })]
}

// wantListed waits until a listing command gives this row.
func (v *visit) wantListed(format, row string, command ...string) {
	v.Helper()
	var rows []string
	if !rig.HoldsInTime(func() bool { rows = list(v.tmux, format, slices.Clone(command)...); return slices.Contains(rows, row) }) {
		v.Fatalf("%s gives %q, without %q", command, rows, row)
	}
}
