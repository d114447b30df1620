//go:build qualify

package cluster

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

var soakFor = flag.Duration("soak.for", 30*time.Minute, "how long tabs and relays come and go")

// soak has a Machine that stays connected throughout, since a leak that goes
// with a Machine's connection would hide on the others.
type soak struct {
	*rig.Cluster
	steady, moving, restarting *rig.Machine
	movingLink                 *rig.Proxy
	tabs, connections          int
}

func TestNothingGrowsAsTabsAndRelaysComeAndGo(t *testing.T) {
	s := &soak{Cluster: rig.NewCluster(t, 2)}
	newTmux := func() *rig.Tmux {
		tmux := rig.NewTmux(t)
		tmux.NewShell("kept")
		return tmux
	}
	s.steady, _ = s.NewMachine(s.Nodes[0], "steady", newTmux())
	s.moving, s.movingLink = s.NewMachine(s.Nodes[1], "moving", newTmux())
	s.restarting, _ = s.NewMachine(s.Nodes[1], "restarting", newTmux())
	stayer, pane := s.Nodes[1].Attach("steady", "kept"), s.steady.Tmux.Format("kept", "#{pane_id}")

	gauges, rounds := trends{}, 0
	for start := time.Now(); time.Since(start) < *soakFor && !t.Failed(); rounds++ {
		t.Run("round", func(t *testing.T) {
			s.shakeRelays(t, rounds)
			for _, m := range s.machines() {
				s.work(t, m.Name, m.Tmux.In(t), rounds)
			}
			s.addAndRemove(t, rounds)
		})
		stayer.TakeOver(0, 0)
		stayer.Type(pane, fmt.Sprintf("echo round''%d\r", rounds))
		stayer.WaitText(pane, fmt.Sprint("round", rounds))
		s.sample(t, gauges)
	}
	if rounds < 10 {
		t.Fatalf("%d rounds show no trend", rounds)
	}
	t.Logf("%d rounds, %d tabs, %d relay connections", rounds, s.tabs, s.connections)
	gauges.wantFlat(t)

	stayer.Close()
	for _, m := range s.machines() {
		rig.Eventually(t, m.Name+" has no tmux client", func() bool { return m.Tmux.Clients() == 0 })
		rig.WantEqual(t, m.Name+"'s sessions", m.Tmux.Run("list-sessions", "-F", "#S"), "kept")
	}
	for _, node := range s.Nodes {
		rig.Eventually(t, node.Name+" has no attachment", func() bool { return node.Metrics()["owlmux_attachments"] == 0 })
	}
}

func (s *soak) machines() []*rig.Machine { return []*rig.Machine{s.steady, s.moving, s.restarting} }

// shakeRelays moves one relay to the other node and restarts another, each under an open tab.
func (s *soak) shakeRelays(t *testing.T, round int) {
	node := s.Nodes[round%2].In(t)
	for m, shake := range map[*rig.Machine]func(){
		s.moving: func() { s.movingLink.Redirect(node.API.URL.Host) },
		s.restarting: func() {
			s.restarting.Relay.Signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[round/2%2])
			s.restarting.Relay.Wait()
			s.restarting.StartRelay()
		},
	} {
		tab, epoch := node.Attach(m.Name, "kept"), node.Machine(m.Name).Epoch
		shake()
		tab.Wait("it closes", func(v *rig.View) bool { return v.Closed })
		node.WaitOnline(m.Name, epoch)
		s.tabs++
		s.connections++
	}
}

// work is the whole life of a session, seen through both nodes.
func (s *soak) work(t *testing.T, machine string, tmux *rig.Tmux, round int) {
	ctx, name := context.Background(), fmt.Sprint("work", round)
	near, far := s.Nodes[round%2].In(t), s.Nodes[1-round%2].In(t)
	pane := tmux.NewShell(name)
	session := near.Session(machine, name).Identity
	writer, watcher, stalled := near.Attach(machine, name), far.Attach(machine, name), near.Attach(machine, name)
	stalled.Withhold(true)
	for range 3 {
		far.Open(machine, session).Close()
	}
	s.tabs += 6

	writer.TakeOver(80+round%40, 24+round%20)
	writer.Type(pane, "seq 50000; printf '\\a'; echo fin''ished\r")
	watcher.WaitText(pane, "finished")
	rig.Must(far.API.Wait(ctx, machine, workspace.WaitRequest{Target: pane, Pattern: "^finished$", Timeout: 60}))(t)
	rig.Must(far.API.Transcript(ctx, machine, pane))(t)
	rig.Must(far.API.Overview(ctx, machine))(t)

	content := strings.Repeat(name, 20_000)
	writer.Type(pane, "cd "+rig.TempDir(t)+"; echo mo''ved\r")
	writer.WaitText(pane, "moved")
	rig.WantEqual(t, "the upload's problem", writer.Upload(pane, "file", content).Problem, nil)
	got, _ := writer.Download(pane, "file")
	rig.WantEqual(t, "the file's size", len(got), len(content))

	writer.Do(api.Request{Verb: "new_window"})
	watcher.TakeOver(0, 0)
	writer.Close()
	watcher.Send(api.Request{Type: "verb", Verb: "kill_session"})
	watcher.WaitEnd(problem.Ended)
}

// addAndRemove enrolls a Machine and makes a key, and takes both away under an open tab.
func (s *soak) addAndRemove(t *testing.T, round int) {
	ctx, name := context.Background(), fmt.Sprint("guest", round)
	node, tmux := s.Nodes[round%2].In(t), rig.NewTmux(t)
	tmux.NewShell("work")
	node.NewMachine(name, tmux)
	key := rig.Must(node.API.AddKey(ctx, access.KeySpec{Name: &name, Role: new(access.Viewer)}))(t)
	own, guest := node.Attach(name, "work"), node.Dial()
	guest.Ask(key.Secret, name, node.Session(name, "work").Identity)
	guest.WaitLive()
	rig.Must(node.API.RevokeKey(ctx, name))(t)
	rig.Must(node.API.RemoveMachine(ctx, name))(t)
	for _, tab := range []*rig.Tab{own, guest} {
		tab.Wait("it closes", func(v *rig.View) bool { return v.Closed })
	}
	s.tabs += 2
	s.connections++
}

func (s *soak) sample(t *testing.T, gauges trends) {
	const mebibyte = 1 << 20
	for _, node := range s.Nodes {
		metrics := node.Metrics()
		// The collector aims at twice what it last found alive.
		gauges.add("node "+node.Name+", live heap, MiB", 1, metrics["go_memstats_next_gc_bytes"]/2/mebibyte)
		gauges.add("node "+node.Name+", resident MiB", 8, metrics["process_resident_memory_bytes"]/mebibyte)
		gauges.add("node "+node.Name+", goroutines", 8, metrics["go_goroutines"])
		gauges.add("node "+node.Name+", descriptors", 4, metrics["process_open_fds"])
	}
	clients := 0
	for _, m := range s.machines() {
		clients += m.Tmux.Clients()
		if m != s.restarting {
			gauges.add("relay "+m.Name+", resident MiB", 2, m.Relay.Mebibytes("VmRSS"))
			gauges.add("relay "+m.Name+", descriptors", 2, float64(len(rig.Must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", m.Relay.PID())))(t))))
		}
	}
	gauges.add("tmux clients", 1, float64(clients))
}

// trends holds each gauge's samples, and by how much it may rise.
type trends map[string]*trend

type trend struct {
	slack   float64
	samples []float64
}

func (all trends) add(name string, slack, sample float64) {
	if all[name] == nil {
		all[name] = &trend{slack: slack}
	}
	all[name].samples = append(all[name].samples, sample)
}

// wantFlat compares the mean of the last fifth of the run with that of the second. The first fills pools and caches.
func (all trends) wantFlat(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var means [5]float64
		samples := all[name].samples
		for i := range means {
			fifth := samples[i*len(samples)/5 : (i+1)*len(samples)/5]
			for _, sample := range fifth {
				means[i] += sample / float64(len(fifth))
			}
		}
		t.Logf("%-32s %6.1f", name, means)
		if means[4]-means[1] > all[name].slack {
			t.Errorf("%s rose from %.1f to %.1f", name, means[1], means[4])
		}
	}
}
