package qualification

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func get(t testing.TB, url, key string) (int, string) {
	request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	defer response.Body.Close()
	return response.StatusCode, string(rig.Must(io.ReadAll(response.Body))(t))
}

func listing(t *testing.T, s *rig.Server, args ...string) (items []map[string]any) {
	rig.Check(t, json.Unmarshal([]byte(s.CLI("", append(args, "--json")...).Succeeds()), &items))
	return items
}

func TestCommandsFindTheLocalServer(t *testing.T) {
	s, machine, tmux := local(t, "--node", "alpha")
	s.WaitFor("OwlMux is ready at  " + s.URL)
	s.WaitFor(filepath.Join(s.Data, "api-key"))

	rig.WantEqual(t, "no sessions", strings.TrimSpace(s.CLI("", "sessions", "list", machine, "--json").Succeeds()), "[]")
	if _, err := os.Stat(tmux.Socket); err == nil {
		t.Fatal("looking started a tmux server")
	}

	pane := tmux.NewShell("work")
	m := listing(t, s, "machines", "list")[0]
	rig.WantEqual(t, "machine", fmt.Sprintln(m["name"], m["state"], m["online"], m["owner"], m["epoch"]), machine+" active true alpha 1\n")
	node := listing(t, s, "nodes", "list")[0]
	rig.WantEqual(t, "node", fmt.Sprintln(node["name"], node["state"], node["machines"]), "alpha serving 1\n")
	session := listing(t, s, "sessions", "list", " "+strings.ToUpper(machine))[0]
	rig.WantEqual(t, "session", fmt.Sprintln(session["id"], session["name"]), "$0 work\n")

	s.CLI("echo $((6*7))\n", "pane", "send", machine, "work").Succeeds()
	tmux.WaitFor(pane, "42\n$")
	for _, target := range []string{"work", pane, "$0"} {
		rig.WantEqual(t, "capture", strings.TrimSpace(s.CLI("", "pane", "capture", machine, target).Succeeds()), "$ echo $((6*7))\n42\n$")
	}
	rig.WantEqual(t, "clients left by plain commands", tmux.Clients(), 0)

	s.CLI("", "pane", "capture", machine, "wor").Fails(`No session is named "wor"`, "not_found")
	s.CLI("x", "pane", "send", machine, "%99").Fails("not_found")
	s.CLI(strings.Repeat("x", api.MaxSend+1), "pane", "send", machine, "work").Fails("too_large", "nothing was done")
	s.CLI("", "sessions", "list", "nowhere").Fails(`no Machine "nowhere"`, "machines list")
	rig.WantEqual(t, "the pane after refusals", tmux.Screen(pane), "$ echo $((6*7))\n42\n$")

	for _, program := range []string{"owlmux-server", "owlmux-relay"} {
		if out := rig.Run(t, nil, "", program, "--version").Succeeds(); !strings.HasPrefix(out, program+" ") {
			t.Errorf("--version printed %q", out)
		}
	}
}

func TestOnlyTheKeyOpensTheAPI(t *testing.T) {
	s := rig.NewServer(t)
	for path, want := range map[string]int{"/health": 200, "/ready": 200, "/": 200, "/metrics": 401, "/api/v1/machines": 401, "/api/v1/machines/x/sessions": 401} {
		for _, key := range []string{"", "wrong"} {
			status, _ := get(t, s.URL+path, key)
			rig.WantEqual(t, path, status, want)
		}
	}
	if _, metrics := get(t, s.URL+"/metrics", s.API.Key); !strings.Contains(metrics, "owlmux_machines_owned 0") {
		t.Errorf("metrics:\n%s", metrics)
	}

	list := func(key, url string) *rig.Process {
		return rig.Run(t, []string{"OWLMUX_API_KEY=" + key}, "", "owlmux-server", "machines", "list", "--server", url)
	}
	list(" "+s.API.Key+"\r\n", " "+strings.ToUpper(s.URL)+"/ ").Succeeds()
	list("wrong", s.URL).Fails("not this server's", "api-key", "unauthenticated")
	list(s.API.Key, "owl.example").Fails("must start with https://")

	// The local key must not follow --server elsewhere.
	s.CLI("", "machines", "list", "--server", "http://"+rig.NewProxy(t, "tcp", s.API.URL.Host).Addr).Fails("set OWLMUX_API_KEY")

	tab := s.Dial()
	tab.Send(api.Request{Type: "hello", Key: "wrong"})
	tab.WaitEnd(problem.Unauthenticated)

	_, response, _ := websocket.Dial(t.Context(), s.URL+"/api/v1/attach", //nolint:bodyclose // the library closes it
		&websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://another.example"}}})
	rig.WantEqual(t, "a socket for another site's page", response.StatusCode, http.StatusForbidden)

	s.Interrupt()
	list(s.API.Key, s.URL).Fails("cannot reach", "start the server")
}

func TestServeExplainsWhyItCannotStart(t *testing.T) {
	s := rig.NewServer(t)
	s.AddMachine("kept", rig.NewTmux(t))
	serve := func(env []string, args ...string) *rig.Process {
		return rig.Run(t, env, "", "owlmux-server", append([]string{"serve", "--data", s.Data, "--listen", "127.0.0.1:0"}, args...)...)
	}
	serve(nil, "--listen", s.API.URL.Host).Fails("is in use", "--listen")
	serve(nil).Fails(s.Data, "--data")
	rig.WantEqual(t, "exit status after Ctrl-C", s.Interrupt(), 0)
	if _, err := os.Stat(filepath.Join(s.Data, "postgres", "postmaster.pid")); err == nil {
		t.Error("PostgreSQL outlived the server")
	}

	serve([]string{"OWLMUX_SECRET=" + strings.Repeat("x", 40)}).Fails("not the one that this database was created with", "OWLMUX_SECRET")
	serve([]string{"OWLMUX_API_KEY=short"}).Fails("OWLMUX_API_KEY", "32 or more")
	serve(nil, "--lease-margin", "15s").Fails("below the lease TTL")
	down := rig.NewProxy(t, "unix", filepath.Join(s.Data, "nothing"))
	for _, url := range []string{"postgres://owl:hunter2@" + down.Addr + "/owl", "postgres://owl:hunter2%@/ /"} {
		p := serve(nil, "--database-url", url)
		if p.Fails("database"); strings.Contains(p.Output(), "hunter2") {
			t.Errorf("the password was printed: %s", p.Output())
		}
	}

	secret := filepath.Join(s.Data, "secret")
	original := strings.TrimSpace(string(rig.Must(os.ReadFile(secret))(t)))
	rig.Check(t, os.Remove(secret))
	serve(nil).Fails("restore " + secret)
	if _, err := os.Stat(secret); err == nil {
		t.Error("a wrong secret was left in the place of the lost one")
	}
	// An editor may save it with a byte order mark and CRLF.
	rig.Check(t, os.WriteFile(secret, fmt.Appendf(nil, "\ufeff%s\r\n", original), 0o600))
	s.Start()
	rig.WantEqual(t, "the Machine after all that", s.Machine("kept").Name, "kept")
}

func TestSessionCreatedThroughLocalOutlivesTheServer(t *testing.T) {
	s, machine, tmux := local(t)
	session := rig.Must(s.API.NewSession(t.Context(), machine, api.NewSession{Name: "mine", Cols: 100, Rows: 30}))(t)
	tab := s.Open(machine, session.Identity)
	tab.WaitLive()
	shell := tmux.Format("mine", "#{pane_pid}")

	environment := string(rig.Must(os.ReadFile("/proc/" + tmux.Format("mine", "#{pid}") + "/environ"))(t))
	if strings.Contains(environment, "OWLMUX") || strings.Contains(environment, "GORACE") {
		t.Errorf("tmux inherited the server's environment: %q", environment)
	}

	rig.WantEqual(t, "exit status after Ctrl-C", s.Interrupt(), 0)
	tab.WaitEnd(problem.TemporarilyUnavailable)
	rig.Eventually(t, "our client has left", func() bool { return tmux.Clients() == 0 })
	rig.WantEqual(t, "the shell", tmux.Format("mine", "#{pane_pid} #{pane_dead}"), shell+" 0")

	s.Start()
	rig.WantEqual(t, "Machines after a second start", len(listing(t, s, "machines", "list")), 1)
	s.Open(machine, session.Identity).WaitLive()

	// The built-in relay cannot be given a token by hand, so a start enrolls it again.
	for _, verb := range []string{"reenroll", "remove"} {
		s.CLI("", "machines", verb, machine).Succeeds()
		s.Interrupt()
		s.Start()
		s.Open(machine, session.Identity).WaitLive()
	}
}

func TestNodesStartTogetherOnAnEmptyDatabase(t *testing.T) {
	db := rig.NewPostgres(t)
	env := []string{"OWLMUX_API_KEY=" + strings.Repeat("k", 32), "OWLMUX_SECRET=" + strings.Repeat("s", 32), "OWLMUX_DATABASE_URL=" + db.URL}
	var nodes []*rig.Process
	for i := range 3 {
		nodes = append(nodes, rig.Start(t, env, "owlmux-server", "serve", "--listen", "127.0.0.1:0", "--node", fmt.Sprint("n", i)))
	}
	for _, node := range nodes {
		node.WaitFor("OwlMux is ready")
	}
	var counts string
	rig.Check(t, db.Pool().QueryRow(t.Context(),
		`SELECT concat_ws(' ', (SELECT count(*) FROM deployment), (SELECT count(*) FROM credentials), (SELECT count(*) FROM incarnations))`).Scan(&counts))
	rig.WantEqual(t, "deployments, credentials and leases", counts, "1 1 3")
}
