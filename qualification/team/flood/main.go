// Command flood is the load of the flood test: wrong credentials at every
// entrance of a node, and connections that never authenticate. It is a process
// of its own so that it cannot starve the test's proxies and tabs. It reaches
// only loopback, and stops when its input closes, or else after three minutes.
package main

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// wrongKey has a key's shape, so that only a lookup can tell.
var wrongKey = "owlk_" + strings.Repeat("a", 52)

type flood struct {
	ctx          context.Context
	public, peer string
}

func main() {
	var args struct {
		Port, PeerPort         uint16        `required:""`
		Deployment, Machine    uuid.UUID     `required:""`
		Guessers, Public, Peer int           `required:""`
		Pause                  time.Duration `required:""`
	}
	kong.Parse(&args)
	if _, wellFormed := access.Hash(wrongKey); !wellFormed {
		log.Fatal("the wrong key no longer has a key's shape")
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	f := &flood{ctx, fmt.Sprint("127.0.0.1:", args.Port), fmt.Sprint("127.0.0.1:", args.PeerPort)}
	f.guess(args.Guessers, args.Deployment, args.Machine)
	f.loiter(args.Public, args.Peer, args.Pause)
	<-ctx.Done()
}

func (f *flood) repeat(workers int, pause time.Duration, do func()) {
	for range workers {
		go func() {
			for f.ctx.Err() == nil {
				do()
				time.Sleep(pause)
			}
		}()
	}
}

// get returns the refusal.
func (f *flood) get(client *http.Client, path, forwardedFor string) error {
	request, _ := http.NewRequestWithContext(f.ctx, http.MethodGet, "http://"+f.public+path, nil)
	request.Header = http.Header{"Authorization": {"Bearer " + wrongKey}, "X-Forwarded-For": {forwardedFor}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	var refusal problem.Problem
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&refusal), response.Body.Close()); err != nil {
		return err
	}
	if refusal.Code == problem.RateLimited && (response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") == "") {
		log.Fatalf("rate_limited came as %s, %v", response.Status, response.Header)
	}
	return &refusal
}

func (f *flood) hello(path string) error {
	ws, _, err := websocket.Dial(f.ctx, "http://"+f.public+path, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return err
	}
	defer ws.CloseNow()
	var end api.Event
	_ = wsjson.Write(f.ctx, ws, api.Request{Type: "hello", Key: wrongKey})
	if err := wsjson.Read(f.ctx, ws, &end); err != nil {
		return err
	}
	return end.Problem
}

// guess keeps so many wrong credentials under way at each entrance.
func (f *flood) guess(workers int, deployment, machine uuid.UUID) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 3 * workers}}
	_, key, _ := ed25519.GenerateKey(nil)
	relay := tunnel.Dialer{Server: &url.URL{Scheme: "http", Host: f.public}, Key: key}
	for entrance, try := range map[string]func() error{
		"the API":  func() error { return f.get(client, "/api/v1/machines", "") },
		"/metrics": func() error { return f.get(client, "/metrics", "") },
		"attach":   func() error { return f.hello("/api/v1/attach") },
		"proxy":    func() error { return f.hello("/api/v1/proxy") },
		"the tunnel": func() error {
			return relay.Serve(f.ctx, deployment, machine, func() { log.Fatal("a wrong relay got in") })
		},
		"enrollment": func() error { _, err := relay.Enroll(f.ctx, string(tunnel.NewToken(uuid.New()))); return err },
	} {
		report := sync.OnceFunc(func() { fmt.Println(entrance, "is rate limited") })
		f.repeat(workers, 10*time.Millisecond, func() {
			if err := try(); problem.Is(err, problem.RateLimited) && problem.From(err).Wait() > 0 {
				report()
			}
		})
	}
	f.repeat(workers, 10*time.Millisecond, func() {
		if err := f.get(client, "/api/v1/machines", fmt.Sprintf("2001:db8:%x:%x::1", rand.N(1<<16), rand.N(1<<16))); problem.Is(err, problem.RateLimited) {
			log.Fatalf("a client's first failure got %v", err)
		}
	})
	stranger := tls.Dialer{Config: &tls.Config{ServerName: "stranger"}}
	f.repeat(workers, time.Second, func() { _, _ = stranger.DialContext(f.ctx, "tcp", f.peer) })
}

// loiter keeps so many connections open to each listener, and opens another a pause after one is closed.
func (f *flood) loiter(public, peer int, pause time.Duration) {
	get := func(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: " + f.public + "\r\n" }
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
		f.repeat(public/len(openings), pause, hold(f.public, says))
	}
	f.repeat(public/20, pause, hold(f.public, get("/")+bulky.String()))
	f.repeat(peer, pause, hold(f.peer, ""))
}
