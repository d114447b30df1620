package peers

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// cost is in KiB and in milliseconds of CPU. The viewers' own CPU is not counted.
type cost struct{ viewerLinks, machineLink, serverCPU, machineCPU float64 }

// costSoFar takes every child of this process but the server for the Machine's, so h must run alone.
func (h *host) costSoFar() cost {
	p := rig.ReadProcesses()
	server := p.CPU(h.sharer().pid())
	machine := p.CPU(p.Children[os.Getpid()]...) - server + p.CPU(h.tmux.PID())
	return cost{float64(h.browserLink.Bytes()) / 1024, float64(h.machineLink.Bytes()) / 1024, server.Seconds() * 1000, machine.Seconds() * 1000}
}

// busy is output that the benchmark itself writes to the pane, so that no program's CPU is counted.
type busy struct {
	name  string
	print func(tty *os.File)
}

// costOf lasts until every viewer has been sent the output's end.
func (h *host) costOf(work busy, viewers []viewer) cost {
	tty := rig.Must(os.OpenFile(h.tmux.Format(session, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0))(h.b)
	defer tty.Close()
	before, end := h.costSoFar(), fmt.Sprintf("end%d$", time.Now().UnixNano())
	work.print(tty)
	rig.Must(tty.WriteString(end + "\n"))(h.b)
	for _, v := range viewers {
		v.await(end)
	}
	// What follows a flood, such as its history, counts too.
	rig.Eventually(h.b, "the links are quiet", func() bool {
		const heartbeats = 2 << 10
		was := h.browserLink.Bytes() + h.machineLink.Bytes()
		time.Sleep(300 * time.Millisecond)
		return h.browserLink.Bytes()+h.machineLink.Bytes()-was < heartbeats
	})
	after := h.costSoFar()
	return cost{after.viewerLinks - before.viewerLinks, after.machineLink - before.machineLink, after.serverCPU - before.serverCPU, after.machineCPU - before.machineCPU}
}

// BenchmarkViewers counts what the same output costs with one viewer and with 50.
func BenchmarkViewers(b *testing.B) {
	const crowd, linesPerSecond = 50, 300
	log := rig.Must(os.ReadFile(writeLog(b, plain, 5e6)))(b)
	lines := bytes.SplitAfter(log, []byte("\n"))
	works := []busy{
		{"300 log lines in 1 s", func(tty *os.File) {
			start := time.Now()
			for i, line := range lines[:linesPerSecond] {
				time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / linesPerSecond)))
				_, _ = tty.Write(line)
			}
		}},
		{"a 5 MB flood", func(tty *os.File) { _, _ = tty.Write(log) }},
	}
	measures := []struct {
		name, unit string
		viewers    int
		plotted    bool
		of         func(cost) float64
	}{
		{"bytes on all links", "KiB", crowd, true, func(c cost) float64 { return c.viewerLinks + c.machineLink }},
		{"bytes on the viewers' links", "KiB", crowd, false, func(c cost) float64 { return c.viewerLinks }},
		{"bytes on the Machine's link", "KiB", crowd, false, func(c cost) float64 { return c.machineLink }},
		{"bytes on the Machine's link", "KiB", 1, false, func(c cost) float64 { return c.machineLink }},
		{"CPU at both ends", "ms", crowd, true, func(c cost) float64 { return c.serverCPU + c.machineCPU }},
		{"CPU on the Machine", "ms", crowd, false, func(c cost) float64 { return c.machineCPU }},
		{"CPU on the Machine", "ms", 1, false, func(c cost) float64 { return c.machineCPU }},
	}
	type trial struct {
		name, work string
		viewers    int
	}
	costs, names := map[trial][]cost{}, []string{owlMux, ttydSSH}
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			for _, h := range startHosts(b, counted, name) {
				fixSize(h.tmux)
				var viewers []viewer
				for _, count := range []int{1, crowd} {
					for len(viewers) < count {
						viewers = append(viewers, h.sharer().watch(h.url()))
					}
					for _, work := range works {
						for range runs {
							key := trial{name, work.name, count}
							costs[key] = append(costs[key], h.costOf(work, viewers))
						}
					}
				}
			}
			rig.RanOnce(b)
		})
	}
	var results []*row
	for _, work := range works {
		for _, m := range measures {
			r := &row{title: fmt.Sprintf("%d watching %s, %s", m.viewers, work.name, m.name), unit: m.unit, detail: !m.plotted}
			for _, name := range names {
				for _, c := range costs[trial{name, work.name, m.viewers}] {
					r.add(name, m.of(c))
				}
			}
			results = append(results, r)
		}
	}
	publish(b, results...)
}
