package cluster

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkListings has 10,000 Machines online and a million entries, over 115 days, in the audit.
// Only the first 200 Machines by name, which the overview reads, have a relay.
func BenchmarkListings(b *testing.B) {
	const machines, reachable = 10_000, 200
	rig.Once(b, "10,000 Machines", func(b *testing.B) {
		var f figures
		defer f.print()
		c, node, db := newLoneNode(b)
		newReachableCrowd(b, c, reachable)
		addMachines(b, db, "host-", machines-reachable)
		fill(b, db)
		f.addRowSize(b, db, "audit")
		f.time("overview, the first with its logins", func() { node.CLI("", "overview").Succeeds() })

		longAgo := time.Now().AddDate(0, 0, -100).UTC().Format(time.RFC3339)
		for _, scope := range []int{0, 10, 1000} {
			who, key := "the Deployment's key", node.API.Key
			if scope > 0 {
				spec := access.KeySpec{Name: new(fmt.Sprint("scope", scope)), Role: new(access.Admin), Machines: []string{"crowd-1"}}
				for i := 1; i < scope; i++ {
					spec.Machines = append(spec.Machines, fmt.Sprint("host-", 7*i))
				}
				who, key = fmt.Sprint("a key for ", scope), rig.Must(node.API.AddKey(b.Context(), spec))(b).Secret
			}
			get := func(name, path string) {
				f.time(who+": GET "+name, func() {
					request := rig.Must(http.NewRequest(http.MethodGet, node.URL+"/api/v1/"+path, nil))(b)
					request.Header.Set("Authorization", "Bearer "+key)
					response := rig.Must(http.DefaultClient.Do(request))(b) //nolint:bodyclose // it is, on the next line
					defer response.Body.Close()
					rig.Must(io.Copy(io.Discard, response.Body))(b)
					rig.WantEqual(b, "the status of "+path, response.StatusCode, http.StatusOK)
				})
			}
			run := func(name string, args ...string) {
				f.time(who+": "+name, func() {
					rig.Run(b, []string{"OWLMUX_SERVER=" + node.URL, "OWLMUX_API_KEY=" + key}, "", "owlmux-server", args...).Succeeds()
				})
			}
			for range runs {
				for _, path := range []string{"machines", "machines/crowd-1/overview", "attachments", "links", "audit", "audit?actor=key7", "audit?action=key", "audit?machine=host-7"} {
					get(path, path)
				}
				get("audit, 100 days back", "audit?until="+url.QueryEscape(longAgo))
				get("audit of an action, 100 days back", "audit?action=attachment.end&until="+url.QueryEscape(longAgo))
				run("machines list", "machines", "list")
				run("machines list --json", "machines", "list", "--json")
				run("audit", "audit")
				if scope == 0 {
					run("overview of 200 Machines", "overview")
					run("overview of one Machine", "overview", "crowd-1")
				}
			}
		}
	})
}

// fill makes every Machine look online, and gives the Deployment a past, 1,000 attachments and 1,000 links.
func fill(b *testing.B, db *pgxpool.Pool) {
	rig.Must(db.Exec(b.Context(), `
		UPDATE routes SET owner = (SELECT id FROM incarnations), connection = gen_random_uuid(), epoch = 1 WHERE owner IS NULL;
		CREATE TEMPORARY TABLE numbered AS SELECT row_number() OVER (ORDER BY id) - 1 AS number, id, name FROM machines;
		CREATE INDEX ON numbered (number);
		INSERT INTO audit (time, actor, via, address, action, machine_id, machine, subject, reason, detail)
		SELECT now() - (1000000 - n) * interval '10 s', 'key' || n % 100, '', '192.0.2.1', CASE WHEN n % 4 = 0 THEN 'pane.send' ELSE 'attachment.end' END,
			m.id, m.name, m.id, 'closed', '{"detail":"client","kind":"tab","session":"$1","duration":12.5,"bytes_in":100,"bytes_out":10000}'
		FROM generate_series(1, 1000000) n, LATERAL (SELECT * FROM numbered WHERE number = n % 10000 LIMIT 1) m;
		INSERT INTO tickets (id, kind, key_id, hash, name, expires_at, machine_id)
		SELECT gen_random_uuid(), 'link', k.id, sha256(m.name::bytea), 'guest', now() + interval '1 day', m.id FROM numbered m, keys k WHERE number < 1000;
		INSERT INTO attachments (id, kind, node_id, incarnation, key_id, actor, via, address, machine_id, machine, session)
		SELECT gen_random_uuid(), 'tab', gen_random_uuid(), i.id, k.id, k.name, '', '192.0.2.1', m.id, m.name, '$1' FROM numbered m, keys k, incarnations i WHERE number < 1000;
		ANALYZE`))(b)
}
