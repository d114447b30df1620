package qualification

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
)

// far is 50 ms there and back.
var far = rig.Distance{Delay: 25 * time.Millisecond}

// route is a Machine with a distance on either side of its server.
type route struct {
	*rig.Machine
	server *rig.Server
	// client is the server from across the client's link.
	client *rig.Server
}

func over(b *testing.B, address string, distance rig.Distance) string {
	if distance == (rig.Distance{}) {
		return address
	}
	return rig.NewFarLink(b, address, distance)
}

func newRoute(b *testing.B, s *rig.Server, name string, tmux *rig.Tmux, client, relay rig.Distance) route {
	r := route{s.AddMachine(name, tmux), s, s.In(b)}
	r.ServerURL = "http://" + over(b, s.API.URL.Host, relay)
	r.Connect()
	r.client.URL = "http://" + over(b, s.API.URL.Host, client)
	r.client.API.URL = rig.Must(url.Parse(r.client.URL))(b)
	return r
}

// openSSH returns a way to run ssh or scp: straight to an sshd across a distance, or through the proxy if none is given.
// Its key then takes the place of the server's, which must have logged in by now.
func (r route) openSSH(b *testing.B, straight ...rig.Distance) func(ctx context.Context, program string, args ...string) *exec.Cmd {
	sshd, way := r.SSHD, fmt.Sprintf("ProxyCommand=%s/owlmux-server proxy --server %s %s", rig.BinDir(), r.client.URL, r.Name)
	address := sshd.Addr()
	if len(straight) > 0 {
		sshd, way = rig.NewSSHD(b), "ProxyCommand=none"
		address = over(b, sshd.Addr(), straight[0])
	}
	host, options := rig.SSHOptions(b, sshd, address)
	return func(ctx context.Context, program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, program, slices.Concat(options, []string{"-o", way, "-o", "HostName=" + host}, args)...)
		cmd.Env = rig.Environment("OWLMUX_API_KEY="+r.server.API.Key, "SHELL=/bin/sh")
		return cmd
	}
}

func peakMemory(b *testing.B, p *rig.Process) string {
	status := rig.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))(b)
	return string(regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status)[1])
}

// BenchmarkTransfers compares a tab's transfers, and scp through the proxy, with scp straight to sshd, from file to file.
// The tab is open and has moved a file before; each scp logs in.
func BenchmarkTransfers(b *testing.B) {
	type place struct {
		name          string
		client, relay rig.Distance
	}
	for _, c := range []struct {
		name     string
		size     int64
		distance rig.Distance
		places   []place
	}{
		{"loopback", 100e6, rig.Distance{}, []place{{name: "loopback"}}},
		{"50 ms", 25e6, far, []place{{name: "client 50 ms away", client: far}, {name: "relay 50 ms away", relay: far}}},
	} {
		rig.Once(b, c.name, func(b *testing.B) {
			s, tmux, here := rig.NewServer(b), rig.NewTmux(b), rig.TempDir(b)
			pane := tmux.NewSession("work", "stty raw -echo; exec cat >/dev/null")
			source, uploaded, copied := filepath.Join(here, "source"), filepath.Join(tmux.Dir, "file"), filepath.Join(here, "copy")
			rig.Check(b, os.WriteFile(source, []byte(noiseText(c.size)), 0o600))
			succeeds := func(last transfer.Event) { rig.WantEqual(b, "the transfer's problem", last.Problem, nil) }

			var names []string
			var ups, downs []func()
			addSCP := func(name string, openSSH func(context.Context, string, ...string) *exec.Cmd) {
				names = append(names, name)
				ups = append(ups, func() { rig.Must(openSSH(b.Context(), "scp", source, "box:"+uploaded).Output())(b) })
				downs = append(downs, func() { rig.Must(openSSH(b.Context(), "scp", "box:"+source, copied).Output())(b) })
			}
			var r route
			for i, p := range c.places {
				r = newRoute(b, s, fmt.Sprint("box", i), tmux, p.client, p.relay)
				tab := r.client.Attach(r.Name, "work")
				tab.TakeOver(0, 0)
				succeeds(tab.Upload(pane, "first", noiseText(1e6)))
				names = append(names, "a tab, "+p.name)
				ups = append(ups, func() {
					file := rig.Must(os.Open(source))(b)
					defer file.Close()
					succeeds(tab.BeginUpload(pane, false, transfer.File{Name: "file", Size: c.size}).Send(file).End())
				})
				downs = append(downs, func() {
					file := rig.Must(os.Create(copied))(b)
					defer file.Close()
					succeeds(tab.BeginDownload(pane, source).Receive(file))
				})
				addSCP("the proxy, "+p.name, r.openSSH(b))
			}
			addSCP("scp", r.openSSH(b, c.distance))

			for i, works := range [][]func(){ups, downs} {
				times := rig.InTurn(5, func() { _, _ = os.Remove(uploaded), os.Remove(copied) }, works...)
				for j, name := range names {
					fmt.Printf("%d MB %s by %s: %s, %.2fx of scp\n", c.size/1e6, []string{"up", "down"}[i], name, times[j], times[j].AsFastAs(times[len(times)-1]))
				}
			}
			fmt.Printf("peak memory: server %s, relay %s\n", peakMemory(b, s.Process), peakMemory(b, r.Relay))
		})
	}
}

// BenchmarkEchoBesideTransfers types while the relay's link is full. This client keeps a
// transfer's whole window under way, so on a slow link of its own see the page's BenchmarkFiles.
func BenchmarkEchoBesideTransfers(b *testing.B) {
	const keys, size = 100, 2 << 30
	for _, c := range []struct {
		name  string
		relay rig.Distance
	}{{"loopback", rig.Distance{}}, {"relay at 2 Mbit", rig.Distance{Rate: 2e6 / 8}}} {
		rig.Once(b, c.name, func(b *testing.B) {
			tmux := rig.NewTmux(b)
			pane, big := tmux.NewSession("work", "stty raw -echo; exec cat"), filepath.Join(tmux.Dir, "big")
			rig.Check(b, os.WriteFile(big, nil, 0o600))
			rig.Check(b, os.Truncate(big, size))
			r := newRoute(b, rig.NewServer(b), "box", tmux, rig.Distance{}, c.relay)
			tab := r.client.Attach("box", "work")
			tab.TakeOver(0, 0)
			echo := func(while string) {
				var seen int
				times := rig.InTurn(keys, func() {
					<-time.After(5 * time.Millisecond)
					tab.Look(func(v *rig.View) { seen = v.Bytes })
				}, func() {
					tab.Type(pane, "x")
					tab.Wait("the key is echoed", func(v *rig.View) bool { return v.Bytes > seen })
				})
				fmt.Printf("echo %s, %s: %s\n", while, c.name, times[0])
			}
			during := func(name string, t *rig.Transfer, run func()) {
				ended := make(chan struct{})
				go func() { run(); close(ended) }()
				echo("during " + name)
				t.Raw(api.FrameCancel, nil)
				<-ended
			}
			echo("alone")
			up := tab.BeginUpload(pane, false, transfer.File{Name: "file", Size: size})
			during("an upload", up, func() { _ = up.Send(noise(size)).End() })
			down := tab.BeginDownload(pane, big)
			during("a download", down, func() { _ = down.Receive(io.Discard) })

			ssh := r.openSSH(b)
			for _, way := range [][2]string{{"up", "echo; exec cat >/dev/null"}, {"down", "exec cat /dev/zero"}} {
				ctx, stop := context.WithCancel(b.Context())
				cmd := ssh(ctx, "ssh", "box", way[1])
				if way[0] == "up" {
					cmd.Stdin = rig.Must(os.Open(big))(b)
				}
				out := rig.Must(cmd.StdoutPipe())(b)
				rig.Check(b, cmd.Start())
				rig.Must(out.Read(make([]byte, 1)))(b)
				go func() { _, _ = io.Copy(io.Discard, out) }()
				echo("while the proxy is full, " + way[0])
				stop()
				_ = cmd.Wait()
			}
		})
	}
}
