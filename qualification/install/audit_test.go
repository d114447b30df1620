//go:build qualify

package install

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// The real checkers, against databases made here.
func TestAuditTellsAFindingFromAFailure(t *testing.T) {
	goDatabase := func(module string) string {
		dir := t.TempDir()
		write(t, `{"modified":"2026-01-01T00:00:00Z"}`, dir, "index/db.json")
		write(t, fmt.Sprintf(`[{"path":%q,"vulns":[{"id":"GO-0000-0001","modified":"2026-01-01T00:00:00Z"}]}]`, module), dir, "index/modules.json")
		write(t, fmt.Sprintf(`{"id":"GO-0000-0001","modified":"2026-01-01T00:00:00Z","summary":"Made up","database_specific":{},"affected":[{
			"package":{"name":%q,"ecosystem":"Go"},"ranges":[{"type":"SEMVER","events":[{"introduced":"0"}]}],
			"ecosystem_specific":{"imports":[{"path":%[1]q,"symbols":["Must"]}]}}]}`, module), dir, "ID/GO-0000-0001.json")
		return "file://" + dir
	}
	registry := func(advisories string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				_, _ = io.WriteString(w, advisories)
			} else {
				_, _ = fmt.Fprintf(w, `{"name":%q,"versions":{}}`, r.URL.Path[1:])
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	nowhere := "http://" + rig.FreeAddress(t)
	for _, c := range []struct{ goDatabase, registry, want string }{
		{goDatabase("example.com/unused"), registry("{}"), "Go modules: clean\nnpm packages: clean\nexit 0"},
		{goDatabase("github.com/alecthomas/kong"), nowhere, "Go modules: VULNERABLE\nnpm packages: NOT CHECKED\nexit 1"},
		{nowhere, registry(`{"preact":[{"id":1,"title":"Made up","severity":"low","vulnerable_versions":"*"}]}`), "Go modules: NOT CHECKED\nnpm packages: VULNERABLE\nexit 1"},
		{nowhere, nowhere, "where it can be.\nexit 2"},
	} {
		wantText(t, run(t, rig.Root(), `GOVULNDB=$1 npm_config_registry=$2 npm_config_cache=$3 npm_config_update_notifier=false scripts/audit && echo exit 0 || echo exit $?`,
			c.goDatabase, c.registry, t.TempDir()), c.want)
	}
}
