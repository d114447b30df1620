package team

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
)

// office is two nodes, and a Machine "m" that a owns, with a recorder in its session "work".
type office struct {
	*rig.Cluster
	a, b     *rig.Server
	machine  *rig.Machine
	work     tmuxhost.Identity
	pane     string
	received func() string
}

func newOffice(t testing.TB, args ...string) *office {
	o := &office{Cluster: rig.NewCluster(t, 2, args...)}
	o.a, o.b = o.Nodes[0], o.Nodes[1]
	tmux := rig.NewTmux(t)
	o.pane, o.received = tmux.NewRecorder("work", "")
	o.machine, _ = o.NewMachine(o.a, "m", tmux)
	o.work = o.a.Session("m", "work").Identity
	return o
}

// issue makes a key, for all Machines unless some are named, and returns its secret.
func issue(t testing.TB, s *rig.Server, name string, role access.Role, machines ...string) string {
	t.Helper()
	return rig.Must(s.API.AddKey(t.Context(), access.KeySpec{Name: &name, Role: &role, Machines: machines}))(t).Secret
}

func holding(s *rig.Server, secret string) api.Client {
	return api.Client{URL: s.API.URL, Key: secret}
}

// ask opens "work" through a node, without waiting.
func (o *office) ask(t testing.TB, through *rig.Server, secret string) *rig.Tab {
	tab := through.In(t).Dial()
	tab.Ask(secret, "m", o.work)
	return tab
}

func (o *office) watch(t testing.TB, through *rig.Server, secret string) *rig.Tab {
	t.Helper()
	tab := o.ask(t, through, secret)
	tab.WaitLive()
	return tab
}

func (o *office) share(t testing.TB, secret string, seconds int64) access.Link {
	t.Helper()
	return rig.Must(holding(o.b, secret).AddLink(t.Context(), "m", api.NewLink{Session: "work", ExpiresIn: seconds}))(t)
}

// answer is a whole reply.
type answer struct {
	problem.Problem
	status  int
	body    string
	cookies []*http.Cookie
}

// send makes a request with these headers, as names and values in turn.
func send(t testing.TB, s *rig.Server, method, path, body string, headers ...string) (a answer) {
	t.Helper()
	request := rig.Must(http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body)))(t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	defer response.Body.Close()
	text := rig.Must(io.ReadAll(response.Body))(t)
	_ = json.Unmarshal(text, &a.Problem)
	a.status, a.body, a.cookies = response.StatusCode, string(text), response.Cookies()
	return a
}

// browser is a remembered device.
type browser struct {
	access.Login
	cookie *http.Cookie
}

func remember(t testing.TB, s *rig.Server, keyOrCode string) (b browser) {
	t.Helper()
	made := send(t, s, http.MethodPost, "/api/v1/devices", `{"name":"desk"}`, "Authorization", "Bearer "+keyOrCode)
	if made.status != http.StatusCreated {
		t.Fatal(made.body)
	}
	rig.Check(t, json.Unmarshal([]byte(made.body), &b.Login))
	b.cookie = made.cookies[0]
	return b
}

func (b browser) headers() []string {
	return []string{"Authorization", "Device " + b.Proof, "Cookie", b.cookie.Name + "=" + b.cookie.Value}
}

// secret is both halves, which is what the server makes of them.
func (b browser) secret() string { return b.cookie.Value + b.Proof }

// wantRefused accepts rate_limited too, which takes the place of unauthenticated after many failures.
func wantRefused(t testing.TB, s *rig.Server, secret string) {
	t.Helper()
	if _, err := holding(s, secret).Me(t.Context()); !problem.Is(err, problem.RateLimited) {
		rig.WantProblem(t, err, problem.Unauthenticated)
	}
}

// ending is an attachment's audit entry.
type ending struct {
	audit.Logged
	Why, Kind string
	Duration  float64
	In, Out   int64
}

// endings waits until an actor has so many, and returns them, newest first.
func endings(t testing.TB, s *rig.Server, actor string, count int) (all []ending) {
	t.Helper()
	var entries []audit.Logged
	rig.Eventually(t, "the ends are in the audit", func() bool {
		entries, _ = s.API.Audit(t.Context(), audit.Filter{Actor: actor, Action: "attachment.end", Limit: audit.MaxPage})
		return len(entries) >= count
	})
	rig.WantEqual(t, "ends of "+actor, len(entries), count)
	for _, entry := range entries {
		var detail struct {
			Detail, Kind string
			Duration     float64
			In           int64 `json:"bytes_in"`
			Out          int64 `json:"bytes_out"`
		}
		rig.Check(t, json.Unmarshal(entry.Detail, &detail))
		all = append(all, ending{entry, entry.Reason + "/" + detail.Detail, detail.Kind, detail.Duration, detail.In, detail.Out})
	}
	return all
}

func wantEnding(tab *rig.Tab, want attachments.Ending) {
	tab.Wait("it ends as "+want.Detail, func(v *rig.View) bool { return v.Ending == want && v.End.Message == want.Error() })
}

func helloWith(secret string) api.Request { return api.Request{Type: "hello", Key: secret} }

func attachTo(o *office) api.Request {
	return api.Request{Type: "attach", Machine: "m", Session: &o.work.ID, Server: o.work.Server}
}

func sorted(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }
