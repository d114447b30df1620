package team

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkFlood's connections come back as soon as they are closed. All share the users' address.
func BenchmarkFlood(b *testing.B) {
	for _, connections := range []int{1500, 15000} {
		b.Run(fmt.Sprint(connections, " connections"), func(b *testing.B) {
			f := newFlooded(b)
			tab, key := f.a.Attach("m", "echo"), f.newKey("newcomer")
			tab.TakeOver(200, 50)
			var rss, files float64
			look := func() {
				now := f.a.Metrics()
				rss, files = max(rss, now["process_resident_memory_bytes"]), max(files, now["process_open_fds"])
			}
			measure := func(when string) {
				rig.Measure(b, "echo "+when, func() { time.Sleep(200 * time.Millisecond); look() }, func() { f.echo(tab) })
				rig.Measure(b, "a new connection's request "+when, look, func() {
					request := rig.Must(http.NewRequest(http.MethodGet, f.a.URL+"/api/v1/machines", nil))(b)
					request.Header.Set("Authorization", "Bearer "+key)
					client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
					response := rig.Must(client.Do(request))(b) //nolint:bodyclose // it is, on the next line
					defer response.Body.Close()
					rig.WantEqual(b, "the status", response.StatusCode, http.StatusOK)
				})
				b.Run("node "+when, func(b *testing.B) {
					for b.Loop() {
						look()
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(rss/(1<<20), "peak-RSS-MiB")
					b.ReportMetric(files, "peak-files")
				})
			}
			measure("before")
			f.flood(connections/100, connections*2/3, connections/3, 0)
			// It is measured once it has settled.
			for settled := time.Now().Add(5 * time.Second); time.Now().Before(settled); {
				time.Sleep(200 * time.Millisecond)
				look()
			}
			measure("under the flood")
		})
	}
}
