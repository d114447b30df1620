package team

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

// floodLimit ends a flood that its test has not.
const floodLimit = 3 * time.Minute

// flooded is two nodes on loopback. The first owns the Machine "m", whose session "echo" echoes, and takes the flood.
type flooded struct {
	*rig.Cluster
	a, b    *rig.Server
	machine *rig.Machine
	pane    string
	// wrongKey has a key's shape, so that only a lookup can tell.
	wrongKey string

	t       testing.TB
	ctx     context.Context
	cancel  func()
	running sync.WaitGroup
	// limited holds the entrances that have answered rate_limited with a retry_after.
	limited sync.Map
}

func newFlooded(t testing.TB) *flooded {
	f := &flooded{t: t, Cluster: rig.NewCluster(t, 2, "--trusted-proxy", "127.0.0.1")}
	f.a, f.b = f.Nodes[0], f.Nodes[1]
	tmux := rig.NewTmux(t)
	f.pane = tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")
	tmux.WaitFor(f.pane, "ready")
	f.machine = f.a.NewMachine("m", tmux)
	key := f.newKey("model")
	f.wrongKey = key[:len(key)-10] + "aaaaaaaaaa"
	f.ctx, f.cancel = context.WithTimeout(context.Background(), floodLimit)
	t.Cleanup(f.stop)
	return f
}

func (f *flooded) stop() {
	f.cancel()
	f.running.Wait()
}

// newKey goes through the other node, so the flooded one has never seen it.
func (f *flooded) newKey(name string) string {
	return rig.Must(f.b.API.AddKey(f.t.Context(), access.KeySpec{Name: &name, Role: new(access.Operator)}))(f.t).Secret
}

func (f *flooded) repeat(workers int, pause time.Duration, do func()) {
	for range workers {
		f.running.Go(func() {
			for f.ctx.Err() == nil {
				do()
				select {
				case <-time.After(pause):
				case <-f.ctx.Done():
				}
			}
		})
	}
}

func (f *flooded) peerAddress() string {
	return regexp.MustCompile(`"peer_listen":"([^"]+)"`).FindStringSubmatch(f.a.Output())[1]
}

// get returns the refusal, if it is whole: over HTTP, with its status and Retry-After.
func (f *flooded) get(client *http.Client, path, forwardedFor string) error {
	request, _ := http.NewRequestWithContext(f.ctx, http.MethodGet, f.a.URL+path, nil)
	request.Header = http.Header{"Authorization": {"Bearer " + f.wrongKey}, "X-Forwarded-For": {forwardedFor}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var refusal problem.Problem
	if err := json.NewDecoder(response.Body).Decode(&refusal); err != nil {
		return err
	}
	if refusal.Code == problem.RateLimited && (response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") == "") {
		f.t.Errorf("rate_limited came as %s, %v", response.Status, response.Header)
	}
	return &refusal
}

func (f *flooded) hello(path string) error {
	ws, _, err := websocket.Dial(f.ctx, f.a.URL+path, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return err
	}
	defer ws.CloseNow()
	var end api.Event
	_ = wsjson.Write(f.ctx, ws, api.Request{Type: "hello", Key: f.wrongKey})
	if err := wsjson.Read(f.ctx, ws, &end); err != nil {
		return err
	}
	return end.Problem
}

// guess keeps so many wrong credentials under way at each entrance, and returns the entrances that can answer.
func (f *flooded) guess(workers int) (entrances []string) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 3 * workers}}
	f.t.Cleanup(client.CloseIdleConnections)
	_, key, _ := ed25519.GenerateKey(nil)
	relay := tunnel.Dialer{Server: f.a.API.URL, Key: key}
	deployment := rig.Must(f.a.API.Deployment(f.ctx))(f.t).ID
	for entrance, try := range map[string]func() error{
		"the API":  func() error { return f.get(client, "/api/v1/machines", "") },
		"/metrics": func() error { return f.get(client, "/metrics", "") },
		"attach":   func() error { return f.hello("/api/v1/attach") },
		"proxy":    func() error { return f.hello("/api/v1/proxy") },
		"the tunnel": func() error {
			return relay.Serve(f.ctx, deployment, f.machine.Invitation.ID, func() { f.t.Error("a wrong relay got in") })
		},
		"enrollment": func() error { _, err := relay.Enroll(f.ctx, string(tunnel.NewToken(uuid.New()))); return err },
	} {
		entrances = append(entrances, entrance)
		f.repeat(workers, 10*time.Millisecond, func() {
			if err := try(); problem.Is(err, problem.RateLimited) && problem.From(err).Wait() > 0 {
				f.limited.Store(entrance, true)
			}
		})
	}
	f.repeat(workers, 10*time.Millisecond, func() {
		if err := f.get(client, "/api/v1/machines", fmt.Sprintf("2001:db8:%x:%x::1", rand.N(1<<16), rand.N(1<<16))); problem.Is(err, problem.RateLimited) {
			f.t.Errorf("a client's first failure got %v", err)
		}
	})
	peer, stranger := f.peerAddress(), tls.Dialer{Config: &tls.Config{ServerName: "stranger"}}
	f.repeat(workers, time.Second, func() { _, _ = stranger.DialContext(f.ctx, "tcp", peer) })
	return entrances
}

// loiter keeps so many connections open to each listener, and opens another a pause after one is closed.
func (f *flooded) loiter(public, peer int, pause time.Duration) {
	get := func(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: " + f.a.API.URL.Host + "\r\n" }
	const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
	var bulky strings.Builder
	for i := 0; bulky.Len() < 30<<10; i++ {
		bulky.WriteString(strconv.FormatInt(int64(i), 36) + ":\r\n")
	}
	hold := func(address, says string) func() {
		return func() {
			conn, err := new(net.Dialer).DialContext(f.ctx, "tcp", address)
			if err != nil {
				return
			}
			defer conn.Close()
			defer context.AfterFunc(f.ctx, func() { _ = conn.Close() })()
			_, _ = io.WriteString(conn, says)
			for buffer := make([]byte, 512); err == nil; {
				_, err = conn.Read(buffer)
			}
		}
	}
	openings := []string{
		"", get("/"), get("/") + "\r\n", get("/api/v1/attach") + upgrade + "\r\n",
		get(tunnel.ServePath) + upgrade + "Sec-WebSocket-Protocol: " + tunnel.Protocol + "\r\n\r\n",
	}
	for _, says := range openings {
		f.repeat(public/len(openings), pause, hold(f.a.API.URL.Host, says))
	}
	f.repeat(public/20, pause, hold(f.a.API.URL.Host, get("/")+bulky.String()))
	f.repeat(peer, pause, hold(f.peerAddress(), ""))
}

// echo types a key, and waits until it is back.
func (f *flooded) echo(tab *rig.Tab) {
	var seen int
	tab.Look(func(v *rig.View) { seen = strings.Count(v.Latest(f.pane), "~") })
	tab.Type(f.pane, "~")
	tab.Wait("the key is echoed", func(v *rig.View) bool { return strings.Count(v.Latest(f.pane), "~") > seen })
}
