package browser

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// markup must stay text, wherever it is shown.
const markup = `<b>"x"`

type object = map[string]any

// managed is a Deployment whose page is served by one node, and whose Machine is owned by the other.
type managed struct {
	*Page
	t           *testing.T
	cluster     *rig.Cluster
	owner, node *rig.Server
	attic       *rig.Machine
}

// The journeys share one Deployment, and each leaves it fit for the next.
func TestManagingFromThePage(t *testing.T) {
	t.Parallel()
	tmux, cluster := rig.NewTmux(t), newCluster(t, 2)
	tmux.NewShell("work")
	owner, node := cluster.Nodes[0], cluster.Nodes[1]
	attic := owner.NewMachine("attic", tmux)
	page := SignIn(t, node, Desktop)

	for _, journey := range []struct {
		name   string
		device Device
		run    func(managed)
	}{
		{"keys", Desktop, managed.keys},
		{"a key and its attachment", Phone, managed.openNow},
		{"a Machine's lifecycle", Desktop, managed.lifecycle},
		{"a proxy-only Machine", Phone, managed.proxyOnly},
		{"credentials", Desktop, managed.credentials},
		{"limits", Phone, managed.limits},
		{"the audit", Desktop, managed.audit},
		{"roles", Desktop, managed.roles},
		{"long lists", Phone, managed.longLists},
		{"a pending revocation", Desktop, managed.pendingRevocation},
	} {
		if !t.Run(journey.name, func(t *testing.T) {
			m := managed{page.In(t), t, cluster, owner.In(t), node.In(t), attic}
			m.Resize(journey.device)
			scheme := map[Device]string{Desktop: "dark", Phone: "light"}[journey.device]
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			Call(m.Page, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			journey.run(m)
		}) {
			return
		}
	}
}

// ask calls the API with a key, and returns the status.
func (m managed) ask(key, method, path string, body, reply any) int {
	m.t.Helper()
	var content bytes.Buffer
	if body != nil {
		rig.Check(m.t, json.NewEncoder(&content).Encode(body))
	}
	request := rig.Must(http.NewRequestWithContext(m.t.Context(), method, m.node.URL+"/api/v1/"+path, &content))(m.t)
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	rig.Check(m.t, err)
	defer response.Body.Close()
	if reply != nil {
		rig.Check(m.t, json.NewDecoder(response.Body).Decode(reply))
	}
	return response.StatusCode
}

// read gives what the API has at a path, as compact JSON with these fields only.
func (m managed) read(path string, fields ...string) string {
	m.t.Helper()
	var reply any
	m.ask(m.node.API.Key, http.MethodGet, path, nil, &reply)
	items, isList := reply.([]any)
	if !isList {
		items = []any{reply}
	}
	var rows []string
	for _, item := range items {
		var values []any
		for _, field := range fields {
			values = append(values, item.(object)[field])
		}
		var row strings.Builder
		encoder := json.NewEncoder(&row)
		encoder.SetEscapeHTML(false)
		rig.Check(m.t, encoder.Encode(values))
		rows = append(rows, strings.TrimSpace(row.String()))
	}
	return strings.Join(rows, " ")
}

func (m managed) addKey(spec object) string {
	m.t.Helper()
	var added struct{ Key string }
	rig.WantEqual(m.t, "adding a key", m.ask(m.node.API.Key, http.MethodPost, "keys", spec, &added), http.StatusCreated)
	return added.Key
}

func (m managed) attach(key string) *rig.Tab {
	m.t.Helper()
	tab := m.owner.Dial()
	tab.Ask(key, "attic", m.owner.Session("attic", "work").Identity)
	tab.WaitLive()
	return tab
}

func (m managed) exec(sql string) {
	m.t.Helper()
	rig.Must(m.cluster.DB.Pool().Exec(m.t.Context(), sql))(m.t)
}

func (m managed) show(section string) {
	m.t.Helper()
	m.Click("Access")
	m.Click(section)
	m.WaitFor("region", section)
}

// pick chooses from a menu, and waits for the dialog that it opens.
func (m managed) pick(menu, choice, dialog string) {
	m.t.Helper()
	m.Click(menu)
	m.Click(choice)
	m.WaitFor("dialog", dialog)
}

// finish clicks a dialog's button, and waits until the page is free again.
func (m managed) finish(button string) {
	m.t.Helper()
	m.Click(button)
	waitEqual(m.Page, "the open dialog", "", func() string { return m.textOf("dialog") })
}

func (m managed) textOf(selector string) string {
	m.t.Helper()
	return Eval[string](m.Page, `(selector) => [...document.querySelectorAll(selector)].map((found) => found.innerText).join("\n")`, selector)
}

func (m managed) waitCount(selector string, want int) {
	m.t.Helper()
	waitEqual(m.Page, "the number of "+selector, want, func() int {
		return Eval[int](m.Page, `(selector) => document.querySelectorAll(selector).length`, selector)
	})
}

// set is for the controls whose pickers belong to the browser, and not to the page. A list takes an option's text.
func (m managed) set(label, value string) {
	m.t.Helper()
	waitEqual(m.Page, "whether "+label+" takes "+value, true, func() bool {
		return Eval[bool](m.Page, `(label, value) => {
			const control = [...document.querySelectorAll("input, select")].find((one) => (one.ariaLabel ?? one.labels[0]?.innerText) === label);
			if (control?.options) value = [...control.options].find(({ text }) => text === value)?.value;
			if (!control || value === undefined) return false;
			control.value = value;
			return control.dispatchEvent(new Event("input", { bubbles: true }));
		}`, label, value)
	})
}

// look checks what must hold for everything that is shown.
func (m managed) look(state string) {
	m.t.Helper()
	m.Audit(state)
	rig.WantEqual(m.t, "what is too wide, or was taken for markup, in "+state, Eval[string](m.Page, `() =>
		[...document.querySelectorAll("b, dialog, .page-column, .top-bar")]
			.filter((one) => one.localName === "b" || one.scrollWidth > one.clientWidth).map((one) => one.outerHTML.slice(0, 80)).join()`), "")
}

// watchRefusals returns a function that lists the requests which the server has refused since.
func (m managed) watchRefusals() func() string {
	Eval[chromedp.Void](m.Page, `() => { performance.clearResourceTimings(); performance.setResourceTimingBufferSize(10000) }`)
	return func() string {
		return Eval[string](m.Page, `() => performance.getEntriesByType("resource").filter((one) => one.responseStatus >= 400).map((one) => one.name).join()`)
	}
}
