package team

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestTheAudit(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.ShortLease...)
	ctx, pool := t.Context(), o.DB.Pool()
	actions := func(t *testing.T, args ...string) string {
		var found []string
		for _, entry := range printed[[]audit.Logged](t, o.b, append([]string{"audit", "--json"}, args...)...) {
			found = append(found, entry.Action)
		}
		return strings.Join(found, " ")
	}

	t.Run("says who, what, where and why, and holds no content", func(t *testing.T) {
		const why = "left the team: 100% <sure>, naïve"
		key := issue(t, o.a, "ann", access.Operator)
		ann := holding(o.b, remember(t, o.b, key).secret())
		rig.Check(t, ann.Send(ctx, "m", "work", []byte("hunter2"), false))
		rig.Must(ann.Capture(ctx, "m", "work", 0))(t)
		rig.Must(ann.Transcript(ctx, "m", "work"))(t)
		session := rig.Must(ann.NewSession(ctx, "m", api.NewSession{Name: "doomed", Command: []string{"sleep 100 # hunter2"}}))(t)
		tab := o.b.In(t).Dial()
		tab.Ask(key, "m", session.Identity)
		tab.TakeOver(0, 0)
		rig.WantProblem(t, ann.Send(ctx, "m", "work", []byte("x"), false), problem.ControlHeld)
		o.a.In(t).CLI("", "keys", "change", "ann", "--proxy").Succeeds()
		_, _ = tab.Download(session.Pane.String(), "hunter2.txt")
		tab.Send(api.Request{Type: "verb", Verb: "kill_session"})
		tab.WaitEnd(problem.Ended)
		rig.WantEqual(t, "its session", strings.Contains(string(endings(t, o.a, "ann", 1)[0].Detail), `"doomed"`), true)
		o.b.In(t).CLI("", "keys", "revoke", "ann", "--reason", why+"\r\n").Succeeds()

		rig.WantEqual(t, "what", actions(t, "--actor", "ANN", "--machine", "M"), "attachment.end session.kill file.download pane.send session.create pane.read pane.send")
		sends := rig.Must(o.a.API.Audit(ctx, audit.Filter{Action: "pane.send"}))(t)
		rig.WantEqual(t, "who", fmt.Sprintln(sends[1].Actor, sends[1].Via, sends[1].Address, sends[1].Machine, sends[1].Subject), "ann device desk 127.0.0.1 m work\n")
		rig.WantEqual(t, "which failed", fmt.Sprint(strings.Contains(string(sends[0].Detail), "control_held"), strings.Contains(string(sends[1].Detail), "failed")), "true false")
		rig.WantEqual(t, "why", rig.Must(o.a.API.Audit(ctx, audit.Filter{Action: "key.revoke"}))(t)[0].Reason, why)
		rig.WantEqual(t, "a topic", actions(t, "--action", "key", "--since", "1h"), "key.revoke key.change key.add")
		rig.WantEqual(t, "content", strings.Contains(o.b.In(t).CLI("", "audit").Succeeds(), "hunter2"), false)
	})

	t.Run("no change is made without its entry", func(t *testing.T) {
		key := issue(t, o.a, "kept", access.Viewer)
		rig.Must(pool.Exec(ctx, `
			CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE query_canceled; END $$;
			CREATE TRIGGER broken BEFORE INSERT ON audit EXECUTE FUNCTION refuse()`))(t)
		o.b.In(t).CLI("", "keys", "revoke", "kept", "--retry-for", "0s").Fails("PostgreSQL")
		o.b.In(t).CLI("unrecorded", "pane", "send", "m", "work", "--retry-for", "0s").Fails("PostgreSQL")
		rig.Must(pool.Exec(ctx, `DROP TRIGGER broken ON audit`))(t)
		rig.Must(holding(o.b, key).Me(ctx))(t)
		rig.Check(t, o.b.API.Send(ctx, "m", "work", []byte("."), false))
		rig.WaitReceived(t, o.received, "hunter2.")
	})

	t.Run("is paged, and pruned", func(t *testing.T) {
		rig.Must(pool.Exec(ctx, `INSERT INTO audit (time, actor, via, address, action, machine, subject, reason, detail)
			SELECT now() - n * interval '1 hour' + interval '30 minutes', 'old', '', '', 'test.entry', '', n, '', '{}' FROM generate_series(2500, 1, -1) n`))(t)
		all := printed[[]audit.Logged](t, o.b, "audit", "--json", "--actor", "old", "--limit", "5000")
		rig.WantEqual(t, "all, newest first", fmt.Sprintln(len(all), all[0].Subject, all[2499].Subject), "2500 1 2500\n")
		o.b.In(t).CLI("", "audit", "--actor", "old").WaitFor(fmt.Sprint("--before ", all[99].ID))
		rig.WantEqual(t, "the next page", printed[[]audit.Logged](t, o.b, "audit", "--json", "--before", fmt.Sprint(all[99].ID))[0].Subject, "101")
		rig.WantEqual(t, "between two times", len(strings.Fields(actions(t, "--since", "2d", "--until", "1d"))), 24)
		// The clock was set back and forth.
		rig.Must(pool.Exec(ctx, `INSERT INTO audit (time, actor, via, address, action, machine, subject, reason, detail)
			SELECT now() - ago * interval '1 minute', 'stepped', '', '', 'test.entry', '', n, '', '{}' FROM unnest(ARRAY[3, 5, 1, 3, 4, 2]) WITH ORDINALITY AS e (ago, n)`))(t)
		paged, filter := "", audit.Filter{Actor: "stepped", Until: time.Now().Add(-90 * time.Second), Limit: 1}
		for page := rig.Must(o.a.API.Audit(ctx, filter))(t); len(page) > 0; page = rig.Must(o.a.API.Audit(ctx, filter))(t) {
			paged, filter.Before = paged+page[0].Subject, page[0].ID
		}
		rig.WantEqual(t, "each entry once, by time", paged, "64152")
		for _, query := range []string{"limit=1001", "since=yesterday", "mashine=m", "actor=%00"} {
			rig.WantEqual(t, query, send(t, o.b, http.MethodGet, "/api/v1/audit?"+query, "", "Authorization", "Bearer "+o.b.API.Key).Code, problem.Invalid)
		}

		o.b.In(t).CLI("", "limits", "--audit-retention", "1h").Fails("at least a day")
		o.b.In(t).CLI("", "limits", "--audit-retention", "2d").Succeeds()
		o.b.Interrupt()
		o.b.Start()
		rig.Eventually(t, "two days are left", func() bool { return len(rig.Must(o.a.API.Audit(ctx, audit.Filter{Actor: "old"}))(t)) == 48 })
	})
}
