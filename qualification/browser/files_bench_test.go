package browser

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkFiles times the page's transfers, and a key's echo during them, with a long or a narrow link on either side of the server.
func BenchmarkFiles(b *testing.B) {
	long, narrow := rig.Distance{Delay: 25 * time.Millisecond}, rig.Distance{Delay: 25 * time.Millisecond, Rate: 2_000_000 / 8}
	for _, c := range []struct {
		name           string
		browser, relay rig.Distance
		size           int
	}{
		{name: "100 MB on loopback", size: 100_000_000},
		{name: "20 MB, browser 50 ms away", browser: long, size: 20_000_000},
		{name: "10 MB, relay 50 ms away", relay: long, size: 10_000_000},
		{name: "500 kB, browser on 2 Mbit", browser: narrow, size: 500_000},
		{name: "500 kB, relay on 2 Mbit", relay: narrow, size: 500_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			tmux, server, desktop := rig.NewTmux(b), rig.NewServer(b), rig.TempDir(b)
			pane := tmux.NewSession("work", "stty raw -echo; echo ready; exec cat")
			reach := func(distance rig.Distance) string {
				if distance == (rig.Distance{}) {
					return server.URL
				}
				return "http://" + rig.NewFarLink(b, server.API.URL.Host, distance)
			}
			m := server.AddMachine("box", tmux)
			m.ServerURL = reach(c.relay)
			m.Connect()
			p := Open(b, reach(c.browser), Desktop)
			// DevTools would otherwise copy every frame to the test.
			Call(p, network.Disable, cdp.Empty{})
			p.EnterKey(server.API.Key)
			p.OpenSession("work")
			p.TakeControl()
			p.WaitScreen(tmux, pane, "ready")

			file, remote := randomFile(b, filepath.Join(desktop, "file"), c.size), filepath.Join(tmux.Dir, "file")
			saved := filepath.Join(p.Downloads(), "file")
			waitFile := func(path string) {
				rig.Eventually(b, path+" is whole", func() bool { info, err := os.Stat(path); return err == nil && info.Size() == int64(c.size) })
			}
			rig.Measure(b, "up", func() { _ = os.Remove(remote) }, func() {
				p.Drop(p.CellAt(pane, 1, 1), file)
				waitFile(remote)
			})
			rig.Measure(b, "down", func() {
				_ = os.Remove(saved)
				runCommand(p, "Download file")
				p.Fill("Path", "file")
			}, func() {
				p.Type("\n")
				waitFile(saved)
			})

			echo := func() time.Duration {
				return time.Duration(float64(time.Millisecond) * Eval[float64](p, `() => new Promise((resolve) => {
					const { terminal } = document.querySelector("[data-pane]"), start = performance.now();
					const listener = terminal.onWriteParsed(() => resolve((listener.dispose(), performance.now() - start)));
					terminal.input("x");
				})`))
			}
			rig.Sample(b, "echo", echo)
			big := sparseFile(b, filepath.Join(desktop, "big"), 2<<30)
			for _, during := range []struct {
				title string
				begin func()
			}{{"Uploading big", func() { p.Drop(p.CellAt(pane, 1, 1), big) }}, {"Downloading big", func() { download(p, big) }}} {
				during.begin()
				p.WaitText("iB of 2.0 GiB")
				rig.Sample(b, "echo while "+during.title, echo)
				p.Click("Cancel: " + during.title)
				waitEqual(p, "the notice is shown", false, func() bool { return p.Has("progressbar", during.title) })
			}
		})
	}
}
