package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// newFleet is a node with the Machine "a", and the rows of more that are named like host-00001.
// Those are listed as online at that node, but for every tenth, and cannot be reached.
func newFleet(t testing.TB, tmux *rig.Tmux, more int) (*rig.Cluster, *rig.Server) {
	cluster := rig.NewCluster(t, 1)
	cluster.Nodes[0].NewMachine("a", tmux)
	rig.Must(cluster.DB.Pool().Exec(t.Context(), `
		WITH added AS (
			INSERT INTO machines (id, name, account, tmux_socket, tmux_path, credential_id, state, relay_key, host_key)
			SELECT gen_random_uuid(), 'host-' || lpad(n::text, 5, '0'), account, '', '', credential_id, state, relay_key, host_key
			FROM machines, generate_series(1, $1) n RETURNING id, name NOT LIKE '%0' AS online)
		INSERT INTO routes (machine_id, owner, connection)
		SELECT id, CASE WHEN online THEN owner END, CASE WHEN online THEN id END FROM added, routes`, more))(t)
	return cluster, cluster.Nodes[0]
}

func countOf(p *Page, selector string) int {
	return Eval[int](p, `(selector) => document.querySelectorAll(selector).length`, selector)
}

func TestTheOverviewWatchesSoManyMachines(t *testing.T) {
	if !rig.Qualifying() {
		return
	}
	t.Parallel()
	tmux := rig.NewTmux(t)
	tmux.NewShell("work")
	_, server := newFleet(t, tmux, 1000)
	p := SignIn(t, server, Desktop)
	p.Click("Overview")
	p.WaitText("Watching 200 of 901 online Machines")
	p.WaitFor("button", "work")
	rig.WantEqual(t, "the rows of Machines that were not read", countOf(p, "[data-unread]"), 50)

	p.Fill("Filter Machines", "00999")
	waitWithin(p, ".unread-list", "host-00999", "failing")
	rig.WantEqual(t, "the cards of other Machines", countOf(p, ".session-card"), 0)
}

// timeToDraw runs act in the page, and times it there until the frame that holds selector, if there is one, has been drawn.
func timeToDraw(p *Page, act, selector string) time.Duration {
	return time.Duration(float64(time.Millisecond) * Eval[float64](p, `async (selector) => {
		const press = (name) => [...document.querySelectorAll("button")].find((one) => (one.ariaLabel ?? one.textContent) === name).click();
		const type = (text) => Object.assign(document.activeElement, { value: text }).dispatchEvent(new Event("input", { bubbles: true }));
		const start = performance.now();
		`+act+`;
		if (selector) do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
		await scheduler.yield();
		return performance.now() - start;
	}`, selector))
}

func BenchmarkFleetInThePage(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			tmux := rig.NewTmux(b)
			tmux.NewShell("work")
			cluster, server := newFleet(b, tmux, size)
			rig.Must(cluster.DB.Pool().Exec(b.Context(), fmt.Sprintf(`
				INSERT INTO audit (time, actor, via, address, action, machine, subject, reason, detail)
				SELECT now() - n * interval '10 s', 'key' || n %% 100, '', '', 'machine.add', 'host' || n %% 1000, '', '', '{}' FROM generate_series(1, %d) n;
				ANALYZE`, 100*size)))(b)
			p := Open(b, server.URL, Desktop)
			sample := func(name string, prepare func(), act, selector string) {
				rig.Sample(b, name, func() time.Duration {
					prepare()
					p.nextFrame()
					return timeToDraw(p, act, selector)
				})
			}
			run := func(act, selector string) func() { return func() { timeToDraw(p, act, selector) } }
			leave := run(`document.querySelector("dialog")?.close(); press("Nodes")`, "[data-node]")
			palette := func() { leave(); run(`press("Go to or run")`, "[role=option]")() }

			sample("Sign in to the Machine list", func() {
				p.Navigate(server.URL)
				Eval[chromedp.Void](p, `(key) => { document.querySelector("input[type=password]").value = key }`, server.API.Key)
			}, `press("Sign in")`, "[data-machine]")
			sample("Machine list", leave, `press("Machines")`, "[data-machine]")
			sample("its filter", func() { leave(); run(`press("Machines")`, ".list-filter")() },
				`document.querySelector(".list-filter").focus(); type("999")`, "[data-machine=host-00999]")
			sample("audit", run(`press("Access"); await 0; press("Keys")`, ".access-page"), `press("Audit")`, ".audit-entry")
			sample("overview", leave, `press("Overview")`, "[data-unread]")
			sample("palette", leave, `press("Go to or run")`, "[role=option]")
			sample("its search", palette, `type("999")`, "[role=option]")
		})
	}
}
