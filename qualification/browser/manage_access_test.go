package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func (m managed) takeSecret(name string) string {
	m.t.Helper()
	m.WaitFor("dialog", "The key for "+name)
	m.Type(kb.Escape + kb.Escape)
	m.Click("Copy key")
	m.WaitFor("button", "Copied key")
	secret := m.Clipboard()
	m.finish("Done")
	return secret
}

func (m managed) works(key string) bool {
	return m.ask(key, http.MethodGet, "me", nil, nil) == http.StatusOK
}

func (m managed) keys() {
	t, menu := m.t, "Actions for "+markup
	runCommand(m.Page, "access keys")
	m.WaitText("No named keys")
	m.Click("Add key")
	m.Fill("Name", " "+markup+" ")
	m.ClickOn("radio", "Operator")
	m.ClickOn("radio", "Only some")
	m.Click("Add")
	waitWithin(m.Page, "dialog", "Choose at least one Machine")
	m.ClickOn("checkbox", "attic")
	m.set("Expires", "In 7 days")
	m.ClickOn("DisclosureTriangle", "Advanced")
	m.ClickOn("checkbox", "May use the ssh proxy")
	m.set("Idle timeout", "90")
	m.look("adding a key")
	m.Click("Add")
	secret := m.takeSecret(markup)
	waitWithin(m.Page, ".item", markup, "operator", "ssh proxy", "attic", "expires", "never used", "idle for 1 h 30 min")
	rig.WantEqual(t, "whether the page still has the secret", Eval[bool](m.Page, `(secret) => document.body.innerHTML.includes(secret)`, secret), false)
	m.look("the keys")

	// An edit leaves alone what it does not touch, even if that has changed since the form opened.
	tab, expiry := m.attach(secret), m.read("keys", "expires_at")
	m.pick(menu, "Edit", "Edit "+markup)
	m.ask(m.node.API.Key, http.MethodPatch, "keys/"+url.PathEscape(markup), object{"max_attachments": 7}, nil)
	m.ClickOn("radio", "Viewer")
	m.Fill("Reason", "über "+markup)
	m.finish("Save")
	tab.WaitEnd(problem.Revoked)
	rig.WantEqual(t, "the key", m.read("keys", "role", "machines", "proxy", "idle_timeout", "max_attachments"), `["viewer",["attic"],true,5400,7]`)
	rig.WantEqual(t, "its expiry", m.read("keys", "expires_at"), expiry)

	for _, verb := range []string{"Disable", "Enable"} {
		m.pick(menu, verb, verb+" "+markup+"?")
		m.finish(verb)
		rig.WantEqual(t, "whether it works after "+verb, m.works(secret), verb == "Enable")
	}
	m.pick(menu, "Replace", "Replace "+markup+"?")
	m.Click("Replace")
	next := m.takeSecret(markup)
	rig.WantEqual(t, "whether the old and the new secret work", [2]bool{m.works(secret), m.works(next)}, [2]bool{false, true})
	m.pick(menu, "Revoke", "Revoke "+markup+"?")
	m.look("revoking a key")
	rig.WantEqual(t, "what a stray Enter would press", m.textOf(":focus"), "Cancel")
	m.finish("Revoke")
	m.WaitText("No named keys")
	rig.WantEqual(t, "whether a revoked key works", m.works(next), false)
}

func (m managed) openNow() {
	m.show("Keys")
	m.Click("Add key")
	m.Fill("Name", "ada")
	m.look("adding a key")
	m.Click("Add")
	tab := m.attach(m.takeSecret("ada"))
	m.look("the keys")

	m.show("Open now")
	waitWithin(m.Page, ".item", "ada", "on attic", "from 127.0.0.1", "node a")
	m.look("the attachments")
	m.Click("End work on attic for ada")
	m.Fill("Reason", "left open")
	m.finish("End")
	tab.WaitEnd(problem.Revoked)
	m.WaitText("Nobody is attached")
}

func (m managed) limits() {
	m.show("Limits")
	m.set("Attachments per key", "12")
	m.set("Longest attachment", "2")
	m.set("Longest attachment, unit", "days")
	m.set("Keep the audit for, unit", "seconds")
	m.Click("Save")
	m.WaitText("at least a day")
	m.look("the limits")
	m.set("Keep the audit for", "")
	m.Fill("Reason", "policy")
	m.ask(m.node.API.Key, http.MethodPatch, "limits", object{"per_machine": 900}, nil)
	m.Click("Save")
	m.WaitText("The limits are saved.")
	rig.WantEqual(m.t, "the limits", m.read("limits", "per_key", "per_machine", "idle_timeout", "max_duration", "audit_retention"), "[12,900,0,172800,0]")
	waitEqual(m.Page, "the field that another has changed", "900", func() string {
		return Eval[string](m.Page, `() => document.querySelector("[name=per_machine]").value`)
	})
}

// audit reads what the earlier journeys did.
func (m managed) audit() {
	const entries = "ol[aria-label=Entries]"
	m.exec(`INSERT INTO audit (actor, via, address, action, machine, subject, reason, detail)
		SELECT 'eve', '', '', action, 'attic', 'work', '', detail::jsonb FROM (VALUES ('file.upload', '{"files": 2}'), ('file.download', '{}'),
			('pane.kill', '{"pane": "%1"}'), ('window.kill', '{"window": "@1"}'), ('session.kill', '{}')) AS deeds (action, detail)`)
	m.show("Audit")
	waitWithin(m.Page, entries, "api-key changed the limits", "longest attachment 2 d", "policy", "api-key renamed attic to "+markup)
	m.look("the audit")
	if text := m.textOf(".audit-entry p"); regexp.MustCompile(`[a-z]\.[a-z]|  |undefined`).MatchString(text) {
		m.t.Errorf("an entry is not in plain words:\n%s", text)
	}

	m.set("What", "Files")
	waitTextGone(m.Page, "changed the limits")
	waitWithin(m.Page, entries, "eve uploaded files in session work on attic", "2 files")
	m.set("What", "Keys")
	waitWithin(m.Page, entries, "api-key changed the key "+markup, "über "+markup, "revoked the key")
	m.set("What", "Attachments")
	m.Fill("Who", " ADA ")
	m.Fill("Machine", "attic")
	m.waitCount("[data-action='attachment.end']", 1)
	waitWithin(m.Page, "[data-action='attachment.end']", "ada was attached to session work on attic", "access ended: ended by hand", "for ", " in", " out")

	noon := time.Date(2020, 2, 2, 12, 0, 0, 0, time.Local).Format(time.RFC3339)
	m.exec(`INSERT INTO audit (time, actor, via, address, action, machine, subject, reason, detail)
		SELECT '` + noon + `', 'script', '', '', 'new.thing', '', n, '', '{"size": 3}' FROM generate_series(1, 1010) n`)
	m.Fill("Who", "script")
	m.Fill("Machine", "")
	m.set("What", "Anything")
	m.set("From", "2020-02-02")
	m.set("To", "2020-02-02")
	waitWithin(m.Page, entries, "script new.thing 1010", "new.thing 961", "size 3")
	m.Click("Older")
	waitWithin(m.Page, entries, "new.thing 960", "new.thing 911")
	m.waitCount(".audit-entry", 50)
	m.Resize(Phone)
	m.look("an older page of the audit")

	dir := m.Downloads()
	m.Click("Download JSON")
	var all []struct{ Subject string }
	// Chromium first holds the name with an empty file.
	rig.Eventually(m.t, "the audit is saved", func() bool {
		saved, _ := filepath.Glob(filepath.Join(dir, "owlmux-audit-*.json"))
		return len(saved) == 1 && json.Unmarshal(rig.Must(os.ReadFile(saved[0]))(m.t), &all) == nil
	})
	rig.WantEqual(m.t, "what was saved", fmt.Sprint(len(all), all[0], all[len(all)-1]), "1010 {1010} {1}")

	m.set("To", "2020-02-01")
	m.WaitText("None matches these filters")
}

func (m managed) roles() {
	signIn := func(key string) {
		m.t.Helper()
		m.EnterKey(key)
		m.WaitFor("button", "Sign out")
	}
	for _, role := range []struct {
		spec                    object
		buttons, menu, sections string
	}{
		{object{"name": "v", "role": "viewer"}, "Nodes", "", "Devices,Open now"},
		{object{"name": "o", "role": "operator", "machines": []string{"attic"}}, "New session", "", "Devices,Links,Open now"},
		{object{"name": "a", "role": "admin", "machines": []string{"attic"}}, "New session,Machine actions", "Re-enroll,Disable,Remove", "Devices,Links,Open now,Audit"},
	} {
		list := func(selector string) string { return strings.ReplaceAll(m.textOf(selector), "\n", ",") }
		m.Click("Sign out")
		m.WaitFor("button", "Sign in")
		refusals := m.watchRefusals()
		signIn(m.addKey(role.spec))
		m.Click("attic")
		m.WaitFor("button", "work")
		offered := slices.DeleteFunc([]string{"Nodes", "Add Machine", "New session", "Machine actions"}, func(name string) bool { return !m.Has("button", name) })
		rig.WantEqual(m.t, "the buttons", strings.Join(offered, ","), role.buttons)
		if role.menu != "" {
			m.Click("Machine actions")
			waitEqual(m.Page, "the menu", role.menu, func() string { return list(".menu-items button") })
		}
		if slices.Contains(offered, "Nodes") {
			m.Click("Nodes")
			m.WaitText("serving")
			m.waitCount(".node button", 0)
		}
		m.Click("Access")
		waitEqual(m.Page, "the sections", role.sections, func() string { return list(".access-page nav button") })
		for section := range strings.SplitSeq(role.sections, ",") {
			m.show(section)
			m.waitCount(".loading", 0)
		}
		rig.WantEqual(m.t, "the refused requests", refusals(), "")
	}

	// Replacing one's own key signs one out, which must not take the new secret with it.
	m.Click("Sign out")
	signIn(m.addKey(object{"name": "boss", "role": "admin"}))
	m.show("Keys")
	m.pick("Actions for boss", "Replace", "Replace boss?")
	waitWithin(m.Page, "dialog", "this signs you out")
	m.Click("Replace")
	m.waitCount(".shell", 0)
	signIn(m.takeSecret("boss"))
}

func (m managed) longLists() {
	m.exec(`INSERT INTO keys (id, name, hash, role) SELECT gen_random_uuid(), 'script-' || n, sha256(n::text::bytea), 'viewer' FROM generate_series(1, 1000) n;
		WITH added AS (INSERT INTO machines (id, name, account, tmux_socket, tmux_path, state)
			SELECT gen_random_uuid(), 'host-' || n, '', '', '', 'pending' FROM generate_series(1, 1000) n RETURNING id)
		INSERT INTO routes (machine_id) SELECT id FROM added`)
	m.show("Keys")
	m.waitCount(".item", 100)
	m.Click("Show more")
	m.waitCount(".item", 200)
	m.Fill("Filter keys", " SCRIPT-999 ")
	m.waitCount(".item", 1)
	m.pick("Actions for script-999", "Edit", "Edit script-999")
	m.ClickOn("radio", "Only some")
	// A choice is kept while the filter hides it.
	for _, name := range []string{"host-998", "attic"} {
		m.Fill("Filter Machines", name)
		m.ClickOn("checkbox", name)
	}
	m.look("choosing among many Machines")
	m.finish("Save")
	waitWithin(m.Page, ".item", "attic, host-998")

	// Adding one Machine must not bring back another, which was taken away since the form opened.
	m.pick("Actions for script-999", "Edit", "Edit script-999")
	m.ask(m.node.API.Key, http.MethodPatch, "keys/script-999", object{"machines": []string{"attic"}}, nil)
	m.Fill("Filter Machines", "host-997")
	m.ClickOn("checkbox", "host-997")
	m.Click("Save")
	waitWithin(m.Page, "dialog", "Nothing was saved", "now viewer of attic.")
	m.finish("Cancel")

	m.Click("Machines")
	m.Fill("Filter Machines", "host-997")
	m.Click("host-997")
	m.WaitFor("heading", "host-997")
	m.look("many Machines")
	m.exec(`DELETE FROM keys WHERE name LIKE 'script-%'; DELETE FROM machines WHERE name LIKE 'host-%'`)
}

func (m managed) pendingRevocation() {
	m.attach(m.addKey(object{"name": "gone", "role": "viewer"}))
	m.owner.Kill()
	m.show("Keys")
	m.pick("Actions for gone", "Revoke", "Revoke gone?")
	m.finish("Revoke")
	m.WaitFor("heading", "Revoking gone is pending")
	m.show("Open now")
	waitWithin(m.Page, ".item", "ending on node a")

	// It outlasts later readings of the nodes.
	m.Click("Show nodes")
	m.watchRefusals()
	waitEqual(m.Page, "whether the nodes were read twice", true, func() bool {
		return Eval[bool](m.Page, `() => performance.getEntriesByType("resource").filter(({ name }) => name.endsWith("/nodes")).length >= 2`)
	})
	m.Click("Access")
	m.WaitFor("heading", "Revoking gone is pending")
	expireLease(m.t, m.cluster, "a")
	waitTextGone(m.Page, "is pending")
}
