package browser

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkFiles compares the page's transfers with scp, and times a key's echo during them,
// with a long or a narrow link on either side of the server.
func BenchmarkFiles(b *testing.B) {
	long, narrow := rig.Distance{Delay: 25 * time.Millisecond}, rig.Distance{Rate: 2_000_000 / 8}
	bySCP := map[rig.Distance][]rig.Times{}
	for _, c := range []struct {
		name           string
		browser, relay rig.Distance
		size           int
	}{
		{name: "loopback", size: 100_000_000},
		{name: "browser 50 ms away", browser: long, size: 25_000_000},
		{name: "relay 50 ms away", relay: long, size: 25_000_000},
		{name: "browser at 2 Mbit", browser: narrow},
		{name: "relay at 2 Mbit", relay: narrow},
	} {
		rig.Once(b, c.name, func(b *testing.B) {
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

			distance := cmp.Or(c.browser, c.relay)
			if c.size > 0 {
				file := randomFile(b, filepath.Join(desktop, "file"), c.size)
				if bySCP[distance] == nil {
					bySCP[distance] = timeSCP(b, file, distance)
				}
				for i, times := range timeTransfers(b, p, pane, file, filepath.Join(tmux.Dir, "file"), c.size) {
					scp := bySCP[distance][i]
					fmt.Printf("%d MB %s by the page, %s: %s, scp %s, %.2fx\n", c.size/1e6, []string{"up", "down"}[i], c.name, times, scp, times.AsFastAs(scp))
				}
			}
			if distance.Delay > 0 {
				return
			}
			fmt.Printf("echo in the page, %s: %s\n", c.name, timeEchoes(p, 100))
			big := sparseFile(b, filepath.Join(desktop, "big"), 2<<30)
			for _, during := range []struct {
				title string
				keys  int
				begin func()
			}{{"Uploading big", 100, func() { p.Drop(p.CellAt(pane, 1, 1), big) }}, {"Downloading big", 15, func() { download(p, big) }}} {
				during.begin()
				p.WaitText("iB of 2.0 GiB")
				fmt.Printf("  while %s: %s\n", strings.ToLower(during.title), timeEchoes(p, during.keys))
				p.Click("Cancel: " + during.title)
				waitEqual(p, "the notice is shown", false, func() bool { return p.Has("progressbar", during.title) })
			}
		})
	}
}

// timeTransfers returns the times up, and those down.
func timeTransfers(b *testing.B, p *Page, pane, file, remote string, size int) []rig.Times {
	saved := filepath.Join(p.Downloads(), "file")
	waitFile := func(path string) {
		rig.Eventually(b, path+" is whole", func() bool { info, err := os.Stat(path); return err == nil && info.Size() == int64(size) })
	}
	up := rig.InTurn(5, func() { _ = os.Remove(remote) }, func() {
		p.Drop(p.CellAt(pane, 1, 1), file)
		waitFile(remote)
	})
	return append(up, rig.InTurn(5, func() {
		_ = os.Remove(saved)
		runCommand(p, "Download file")
		p.Fill("Path", "file")
	}, func() {
		p.Type("\n")
		waitFile(saved)
	})...)
}

func timeSCP(b *testing.B, file string, distance rig.Distance) []rig.Times {
	sshd, copied := rig.NewSSHD(b), file+".copy"
	address := sshd.Addr()
	if distance != (rig.Distance{}) {
		address = rig.NewFarLink(b, address, distance)
	}
	host, options := rig.SSHOptions(b, sshd, address)
	scp := func(from, to string) func() {
		return func() { rig.Must(exec.Command("scp", append(options, from, to)...).Output())(b) }
	}
	return rig.InTurn(5, func() { _ = os.Remove(copied) }, scp(file, host+":"+copied), scp(host+":"+file, copied))
}

func timeEchoes(p *Page, keys int) (times rig.Times) {
	for range keys {
		times = append(times, time.Duration(float64(time.Millisecond)*Eval[float64](p, `() => new Promise((resolve) => {
			const { terminal } = document.querySelector("[data-pane]"), start = performance.now();
			const listener = terminal.onWriteParsed(() => resolve((listener.dispose(), performance.now() - start)));
			terminal.input("x");
		})`)))
	}
	slices.Sort(times)
	return times
}
