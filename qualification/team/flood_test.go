package team

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/qualification/rig"
)

// Everything here comes from 127.0.0.1, the flood as well as the users.
func TestFloodIsBoundedAndKeepsNobodyOut(t *testing.T) {
	const loiterers = throttle.MaxStrangers + 500
	f := newFlooded(t)
	direct, hopped := f.a.Attach("m", "echo"), f.b.Attach("m", "echo")
	direct.TakeOver(80, 24)
	epoch, before, start := f.a.Machine("m").Epoch, f.a.Metrics(), time.Now()
	logged := strings.Count(f.a.Output(), "\n")

	bounded := func() map[string]float64 {
		now, seconds := f.a.Metrics(), time.Since(start).Seconds()+1
		for name, most := range map[string]float64{
			`owlmux_unauthenticated_connections{listener="public"}`: throttle.MaxStrangers + 2, // one for each relay
			`owlmux_unauthenticated_connections{listener="peer"}`:   throttle.MaxStrangers,
			"process_open_fds":                           before["process_open_fds"] + 2*throttle.MaxStrangers + 100,
			"go_memstats_heap_inuse_bytes":               400 << 20,
			"owlmux_authentication_failed_lookups_total": throttle.QueryBurst + throttle.QueriesPerSecond*seconds,
			"owlmux_authentication_roll_readings_total":  2*seconds + 2*(seconds/10+1),
		} {
			if value, exists := now[name]; !exists || value > most {
				t.Fatalf("%s is %v, want at most %v", name, value, most)
			}
		}
		return now
	}
	flood := f.flood(20, loiterers, loiterers, time.Second)
	for _, entrance := range []string{"the API", "/metrics", "attach", "proxy", "the tunnel", "enrollment"} {
		flood.WaitFor(entrance + " is rate limited")
		f.echo(direct)
	}
	rig.Eventually(t, "both listeners are full, and strangers at the peers' are counted", func() bool {
		now := bounded()
		return now[`owlmux_unauthenticated_connections{listener="public"}`] >= throttle.MaxStrangers &&
			now[`owlmux_unauthenticated_evictions_total{listener="public"}`] > loiterers-throttle.MaxStrangers &&
			now[`owlmux_unauthenticated_evictions_total{listener="peer"}`] > 0 &&
			now[`owlmux_authentication_failures_total{code="rate_limited",entrance="peer"}`] > 0
	})

	key, session := f.newKey("newcomer"), f.a.Session("m", "echo").Identity
	newcomer := f.a.Dial()
	newcomer.Ask(key, "m", session)
	newcomer.WaitLive()
	cli := func(key string, args ...string) *rig.Process {
		return rig.Run(t, []string{"OWLMUX_SERVER=" + f.a.URL, "OWLMUX_API_KEY=" + key}, "", "owlmux-server", args...)
	}
	cli(key, "sessions", "list", "m").Succeeds()
	f.b.Attach("m", "echo")
	f.a.NewMachine("late", f.machine.Tmux)
	cli(key[:len(key)-10]+"aaaaaaaaaa", "machines", "list", "--retry-for", "1h").Fails("That API key is not this server's")

	f.echo(direct)
	hopped.TakeOver(80, 24)
	f.echo(hopped)
	rig.WantEqual(t, "the epoch of the first relay's Machine", f.a.Machine("m").Epoch, epoch)
	bounded()
	if lines := strings.Count(f.a.Output(), "\n") - logged; lines > 100 {
		t.Fatalf("the flood was logged in %d lines", lines)
	}

	rig.WantEqual(t, "the flood has ended early", flood.Exited(), false)
	rig.Check(t, flood.Stdin.Close())
	flood.Succeeds()
	rig.Eventually(t, "the strangers have left", func() bool { return f.a.Metrics()["process_open_fds"] < before["process_open_fds"]+200 })
}

func TestForwardedAddressCountsOnlyFromATrustedProxy(t *testing.T) {
	for trusted, want := range map[string]string{"127.0.0.0/8,::1": "198.51.100.7", "192.0.2.1": "127.0.0.1"} {
		s := rig.NewServer(t, "--trusted-proxy", trusted)
		request := rig.Must(http.NewRequest(http.MethodPost, s.URL+"/api/v1/keys", strings.NewReader(`{"name":"k","role":"viewer"}`)))(t)
		request.Header = http.Header{"Authorization": {"Bearer " + s.API.Key}, "X-Forwarded-For": {"203.0.113.1, 198.51.100.7"}}
		rig.Check(t, rig.Must(http.DefaultClient.Do(request))(t).Body.Close()) //nolint:bodyclose // it is
		rig.WantEqual(t, "the audit's address", rig.Must(s.API.Audit(t.Context(), audit.Filter{Action: "key"}))(t)[0].Address, want)
	}
	rig.Run(t, nil, "", "owlmux-server", "serve", "--trusted-proxy", "proxy.example").Fails("--trusted-proxy", "10.0.0.0/8")
}
