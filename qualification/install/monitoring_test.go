package install

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

var monitoring = filepath.Join(rig.Root(), "deploy/monitoring")

func TestEveryAlertFiresOnlyWhenItShould(t *testing.T) {
	t.Parallel()
	run(t, monitoring, "promtool check rules alerts.yml && promtool test rules alerts_test.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, monitoring, "alerts.yml"), -1) {
		wantText(t, read(t, monitoring, "alerts_test.yml"), "alertname: "+alert[1]+"\n")
	}
}

func TestPrometheusFindsAllThatTheAlertsAndTheDashboardName(t *testing.T) {
	t.Parallel()
	// Only a node with TLS has a certificate's metric. Its address on this host is plain.
	s := rig.NewServer(t, rig.NewCertificate(t, time.Hour, "127.0.0.1").Flags()...).Locally()
	stranger, err := http.Get(s.URL + "/metrics")
	rig.Check(t, err)
	rig.Check(t, stranger.Body.Close())
	rig.WantEqual(t, "the answer without a key", stranger.StatusCode, http.StatusUnauthorized)
	rig.Run(t, []string{"OWLMUX_API_KEY=wrong"}, "", "owlmux-server", "whoami", "--server", s.URL).Fails("unauthenticated")

	dir, address, alerts := rig.TempDir(t), rig.FreeAddress(t), read(t, monitoring, "alerts.yml")
	rig.Script(t, []string{"OWLMUX_DATA=" + s.Data}, "", "cd "+dir+"\n"+rig.Manual(t, "deploy/README.md", "Monitoring", "sh", "sudo ", "")[0]).Succeeds()
	write(t, alerts, dir, "alerts.yml")
	write(t, strings.NewReplacer("127.0.0.1:8080", strings.TrimPrefix(s.URL, "http://"), "15s", "1s").Replace(read(t, monitoring, "prometheus.yml")), dir, "prometheus.yml")
	run(t, dir, "promtool check config prometheus.yml")
	rig.Start(t, nil, tool(t, "prometheus"), "--config.file", dir+"/prometheus.yml", "--storage.tsdb.path", dir+"/data", "--web.listen-address", address)

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	rig.Check(t, json.Unmarshal([]byte(read(t, monitoring, "dashboard.json")), &dashboard))
	queries := regexp.MustCompile(`\w+\{job[^}]*\}`).FindAllString(alerts, -1)
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$instance", ".*", "$__rate_interval", "1m").Replace(target.Expr))
		}
	}
	rig.WantEqual(t, "each alert and each panel has a query", len(queries) >= strings.Count(alerts, "alert:")+len(dashboard.Panels), true)

	ask := func(query string) (answer string, found bool) {
		answer, err := try(dir, `promtool query instant "$1" "$2"`, "http://"+address, query)
		return answer, err == nil && strings.Contains(answer, "=>")
	}
	rig.WaitListening(t, address)
	rig.Eventually(t, "the node has been scraped twice", func() bool {
		time.Sleep(200 * time.Millisecond) // each question starts a large program
		_, found := ask("sum_over_time(up[1m]) >= 2")
		return found
	})
	for _, query := range queries {
		if answer, found := ask(query); !found {
			t.Errorf("%s gives nothing: %s", query, answer)
		}
	}
}
