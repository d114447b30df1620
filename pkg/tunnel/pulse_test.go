package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/yamux"
)

// felt is one end of a link, with its pulse.
type felt struct {
	net.Conn
	pulse *pulse
}

func (f felt) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	return n, f.pulse.feel(p[:n], err)
}

func TestNodesPingsAloneKeepBothEndsOfALink(t *testing.T) {
	const silence = 12 * time.Second
	for streams, within := range map[int]int64{0: 2, 1: 3} {
		synctest.Test(t, func(t *testing.T) {
			nodes, relays := net.Pipe()
			node, relay := felt{nodes, newPulse(silence, nodes.Close)}, felt{relays, newPulse(silence, func() error { return nil })}
			config := yamux.DefaultConfig()
			config.EnableKeepAlive, config.LogOutput = false, io.Discard
			defer must(yamux.Server(relay, config)).Close()
			var pings atomic.Int64
			var lost atomic.Bool
			node.pulse.beat(func() int { return streams }, func(ping []byte) error {
				if pings.Add(1); lost.Load() {
					return net.ErrClosed
				}
				_, err := node.Write(ping)
				return err
			})
			ended := make(chan error, 1)
			go func() { _, err := io.Copy(io.Discard, node); ended <- err }()

			time.Sleep(10*silence + silence/10)
			if pings.Load() != 10*within || node.pulse.silent.Load() || relay.pulse.silent.Load() {
				t.Fatalf("%d pings, and silent at the node %v, at the relay %v", pings.Load(), node.pulse.silent.Load(), relay.pulse.silent.Load())
			}
			lost.Store(true)
			start := time.Now()
			// Data is no pulse, or a busy link would be given up later than an idle one.
			time.Sleep(silence / 2)
			_ = node.pulse.feel(make([]byte, len(pingFrame)), nil)
			err := <-ended
			if synctest.Wait(); !errors.Is(err, errSilent) || time.Since(start) > silence || !relay.pulse.silent.Load() {
				t.Fatalf("after %s: %v", time.Since(start), err)
			}
		})
		// yamux pools its timers, and one made in a bubble must not leave it. This empties every pool.
		runtime.GC()
		runtime.GC()
	}
}

func TestDialOutlastsItsOlderTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int64
		evicting := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			tries.Add(1)
			time.Sleep(5 * time.Second)
			return nil, net.ErrClosed
		}}
		start := time.Now()
		_, _ = Dialer{Server: must(ParseURL("http://owl.invalid")), Transport: evicting, Stagger: time.Second}.dial(t.Context(), ServePath)
		if took := time.Since(start); tries.Load() != dialTries || took != 7*time.Second {
			t.Fatalf("%d tries in %s", tries.Load(), took)
		}
	})
}
