package qualification

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func TestHistoryEndpoint(t *testing.T) {
	t.Parallel()
	s, machine, tmux := local(t)
	other := tmux.NewShell("other")
	long := strings.Repeat("wrapped ", 30) + "end"
	pane := tmux.NewSession("log", `printf '\033[31mred\nstill\033[m\n`+long+`\n'; seq 1000; cat`)
	tmux.WaitFor(pane, "1000")
	tmux.Run("set-hook", "-g", "after-capture-pane", "display-message -p hooked")
	session := s.Session(machine, "log").Identity
	var numbers strings.Builder
	for n := range 1000 {
		fmt.Fprintln(&numbers, n+1)
	}

	whole := rig.Must(s.API.History(t.Context(), machine, session, pane, tmuxctl.Span{Rows: 5000}))(t)
	if !strings.HasPrefix(whole.Text, "\x1b[31mred\x1b[m\n\x1b[31mstill\x1b[m\n") || !strings.HasSuffix(whole.Text, long+"\n"+numbers.String()) {
		t.Fatalf("the history is %q", whole.Text)
	}
	rig.WantEqual(t, "its rows", fmt.Sprint(whole.Total), tmux.Format(pane, "#{history_size}"))
	part := rig.Must(s.API.History(t.Context(), machine, session, pane, tmuxctl.Span{Rows: 10, Skip: 8}))(t)
	rig.WantEqual(t, "two rows of it", part.Text, "968\n969")
	rig.WantEqual(t, "pane capture --all", s.CLI("", "pane", "capture", machine, "log", "--all").Succeeds(), "red\nstill\n"+long+"\n"+numbers.String())

	query := url.Values{"session": {session.ID.String()}, "server": {session.Server}, "pane": {pane}, "rows": {"5000"}}
	request := rig.Must(http.NewRequest(http.MethodGet, s.URL+"/api/v1/machines/"+machine+"/history?"+query.Encode(), nil))(t)
	request.Header.Set("Authorization", "Bearer "+s.API.Key)
	response, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	defer response.Body.Close()
	rig.WantEqual(t, "it came compressed", response.Uncompressed, true)

	for span, code := range map[tmuxctl.Span]problem.Code{
		{Rows: -1}: problem.Invalid, {Rows: 5, Skip: 5}: problem.Invalid, {Rows: 5, Skip: -1}: problem.Invalid, {Rows: 1_000_001}: problem.TooLarge,
	} {
		_, err = s.API.History(t.Context(), machine, session, pane, span)
		rig.WantProblem(t, err, code)
	}
	_, err = s.API.History(t.Context(), machine, session, "log; kill-server", tmuxctl.Span{})
	rig.WantProblem(t, err, problem.Invalid)
	_, err = s.API.History(t.Context(), machine, session, other, tmuxctl.Span{})
	rig.WantProblem(t, err, problem.NotFound)
	session.Server = session.Server[:len(session.Server)-1]
	_, err = s.API.History(t.Context(), machine, session, pane, tmuxctl.Span{})
	rig.WantProblem(t, err, problem.Replaced)
}

func BenchmarkHistory(b *testing.B) {
	s, machine, tmux := local(b)
	tmux.NewShell("other")
	tmux.Run("set", "-g", "history-limit", "600000")
	for _, rows := range []int{0, 50_000, 500_000} {
		name := fmt.Sprint(rows)
		pane := tmux.NewSession(name, "seq -f 'line %.0f of a long build log' "+name+"; echo done; cat")
		tmux.WaitFor(pane, "done")
		session := s.Session(machine, name).Identity
		rig.Measure(b, "first screen with "+name+" rows", func() {
			rig.Eventually(b, "no client lingers", func() bool { return tmux.Clients() == 0 })
		}, func() {
			tab := s.Open(machine, session)
			tab.WaitLive()
			tab.Close()
		})
		rig.Measure(b, "first 1,000 of "+name+" rows", nil, func() {
			rig.Must(s.API.History(b.Context(), machine, session, pane, tmuxctl.Span{Rows: 1000}))(b)
		})
	}
}
