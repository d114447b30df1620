package faults

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

// onFreeAddresses overrides every address in cluster.env.
func onFreeAddresses(t *testing.T, databaseURL string) (env []string, addresses map[string]string) {
	env, addresses = exampleEnv(databaseURL), map[string]string{}
	for _, name := range []string{"BALANCER", "NODE_A", "NODE_B", "NODE_C", "PEER_A", "PEER_B", "PEER_C"} {
		addresses[name] = rig.FreeAddress(t)
		env = append(env, name+"="+addresses[name])
	}
	return env, addresses
}

func TestTheExampleScriptRunsACluster(t *testing.T) {
	env, addresses := onFreeAddresses(t, "")
	script := rig.Start(t, env, "/bin/sh", "-ec", rig.Manual(t, "deploy/cluster/README.md", "Three nodes behind HAProxy", "sh",
		"postgres://owlmux@db.example.com/owlmux", "'"+rig.NewPostgres(t).URL+"'", "KEY=$(openssl rand -hex 24)", "KEY="+apiKey, "deploy/cluster/run", "exec "+example("run"))[0])
	rig.Eventually(t, "three nodes are ready", func() bool { return strings.Count(script.Stdout(), "is ready") == 3 })
	waitHealthy(t, addresses["BALANCER"])

	// Two of the nodes can reach the Machine only by a hop.
	p := newMachine(t, client(addresses["BALANCER"]), "box", 1).panes[0]
	for _, name := range []string{"NODE_A", "NODE_B", "NODE_C", "BALANCER"} {
		rig.Check(t, client(addresses[name]).Send(t.Context(), p.machine, p.name, []byte(name), false))
	}
	rig.Eventually(t, "the keys arrive", func() bool { return p.received() == "NODE_ANODE_BNODE_CBALANCER" })

	balancer := client(addresses["BALANCER"])
	elsewhere := http.Client{Transport: &http.Transport{DialContext: (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext}}
	request := rig.Must(http.NewRequest(http.MethodPost, balancer.URL.String()+"/api/v1/keys", strings.NewReader(`{"name":"k","role":"viewer"}`)))(t)
	request.Header = http.Header{"Authorization": {"Bearer " + balancer.Key}, "X-Forwarded-For": {"203.0.113.1"}, "Connection": {"close"}}
	rig.Check(t, rig.Must(elsewhere.Do(request))(t).Body.Close()) //nolint:bodyclose // it is
	rig.WantEqual(t, "the client's address", rig.Must(balancer.Audit(t.Context(), audit.Filter{Action: "key"}))(t)[0].Address, "127.0.0.2")

	if status := script.Interrupt(); status != 0 {
		t.Fatalf("Ctrl-C gave status %d", status)
	}
	for name, address := range addresses {
		if _, err := net.Dial("tcp", address); err == nil {
			t.Errorf("%s still listens", name)
		}
	}
}

func TestTheExampleScriptEndsWhenItCannotWork(t *testing.T) {
	env, _ := onFreeAddresses(t, "")
	rig.Run(t, env, "", example("run")).Fails("OWLMUX_DATABASE_URL")
	env, _ = onFreeAddresses(t, "not a URL")
	rig.Run(t, env, "", example("run")).Fails("has ended")
}

func TestTheExampleScriptReadsSettingsAsPeopleSaveThem(t *testing.T) {
	dir := rig.TempDir(t)
	write := func(name, text string) { rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700)) }
	write("owlmux-server", `#!/bin/sh`+"\n"+`printf '%s|' "$@" "$OWLMUX_LEASE_TTL"`)
	rig.Check(t, os.Symlink(example("run"), filepath.Join(dir, "run")))
	run := func() *rig.Process {
		return rig.Run(t, append(exampleEnv("unused"), serverIn(dir)), "", filepath.Join(dir, "run"), "a")
	}

	write("cluster.env", "\ufeff# A comment\r\n\r\n  NODE_A = \"host:1\" \r\nexport PEER_A='host:2' # why\r\nOWLMUX_LEASE_TTL=9s")
	rig.WantEqual(t, "the command", run().Succeeds(), "serve|--node|a|--listen|host:1|--peer-listen|host:2|9s|")
	write("cluster.env", "node_a=host:1\n")
	run().Fails("node_a", "NAME=value")
}

// standIns runs HAProxy before three servers that are ready until told otherwise, and share a handler.
func standIns(t *testing.T, handle http.HandlerFunc) (address string, unready *atomic.Bool) {
	unready = new(atomic.Bool)
	var nodes []string
	for range nodeNames {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/ready" {
				handle(w, r)
			} else if unready.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		t.Cleanup(server.Close)
		nodes = append(nodes, server.Listener.Addr().String())
	}
	_, address = startBalancer(t, nodes...)
	return address, unready
}

func TestTheBalancerRepeatsOnlyAGet(t *testing.T) {
	var requests atomic.Int64
	address, _ := standIns(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		requests.Add(1)
		panic(http.ErrAbortHandler)
	})
	err := client(address).Send(t.Context(), "box", "work", []byte("reboot\r"), false)
	if n := requests.Swap(0); n != 1 || !problem.Is(err, problem.OperationAmbiguous) {
		t.Fatalf("a send whose node died was made %d times, and gave %v", n, err)
	}
	if status("http://" + address + "/api/v1/machines"); requests.Load() < 3 {
		t.Fatalf("a GET was made %d times", requests.Load())
	}
}

func TestTheBalancerTakesARefusedRelayToAnotherNode(t *testing.T) {
	tried := make(chan string, 3)
	address, _ := standIns(t, func(w http.ResponseWriter, r *http.Request) {
		if tried <- r.Context().Value(http.LocalAddrContextKey).(net.Addr).String(); len(tried) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if got := status("http://" + address + tunnel.ServePath); got != http.StatusOK {
		t.Fatalf("got status %d", got)
	}
	if first, second := <-tried, <-tried; first == second {
		t.Fatal("the same node was tried twice")
	}
}

func TestTheBalancerTakesATabPastAFrozenNode(t *testing.T) {
	var requests atomic.Int64
	address, _ := standIns(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			<-r.Context().Done()
		} else if ws, err := websocket.Accept(w, r, nil); err == nil {
			defer ws.CloseNow()
			time.Sleep(3 * time.Second) // the short timeout must not outlast the upgrade
			_ = ws.Write(context.Background(), websocket.MessageText, []byte("idle, and open"))
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	ws, _, err := websocket.Dial(ctx, "http://"+address+"/api/v1/attach", nil) //nolint:bodyclose // the library closes it
	rig.Check(t, err)
	defer ws.CloseNow()
	_, _, err = ws.Read(ctx)
	rig.Check(t, err)
}

func TestUnreadyNodesKeepTheirSocketsAndGetNoRequests(t *testing.T) {
	address, unready := standIns(t, func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			conn := websocket.NetConn(context.Background(), ws, websocket.MessageText)
			_, _ = io.Copy(conn, conn)
		}
	})
	var sockets []*websocket.Conn
	for _, path := range []string{"/api/v1/attach", tunnel.ServePath} {
		ws, _, err := websocket.Dial(t.Context(), "http://"+address+path, nil) //nolint:bodyclose // the library closes it
		rig.Check(t, err)
		defer ws.CloseNow()
		sockets = append(sockets, ws)
	}

	unready.Store(true)
	rig.Eventually(t, "HAProxy answers for itself", func() bool {
		err := client(address).Send(t.Context(), "box", "work", []byte("x"), false)
		return problem.Is(err, problem.TemporarilyUnavailable) && problem.From(err).RetryAfter > 0
	})
	for _, ws := range sockets {
		rig.Check(t, ws.Write(t.Context(), websocket.MessageText, []byte("still here")))
		if _, echo, err := ws.Read(t.Context()); !slices.Equal(echo, []byte("still here")) {
			t.Fatalf("the socket gave %q, %v", echo, err)
		}
	}
}
