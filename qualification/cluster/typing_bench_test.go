package cluster

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

const (
	keyEvery  = 200 * time.Millisecond
	typingFor = 4 * time.Second
)

// typist is the writer of one Machine.
type typist struct {
	tab  *rig.Tab
	pane string
}

// echoes types for a while, starting at any moment, and returns how long each key took to come back.
func (t typist) echoes() (times []time.Duration) {
	time.Sleep(rand.N(keyEvery))
	ticks := time.NewTicker(keyEvery)
	defer ticks.Stop()
	for i := range int(typingFor / keyEvery) {
		<-ticks.C
		key, start := []byte{byte('a' + i)}, time.Now()
		t.tab.Type(t.pane, string(key))
		t.tab.Wait("the key is echoed", func(v *rig.View) bool {
			pictures := v.Pictures[t.pane]
			return bytes.HasSuffix(pictures[len(pictures)-1].Output, key)
		})
		times = append(times, time.Since(start))
	}
	return times
}

// BenchmarkTyping has ten tabs on each Machine, one of which types. Each Machine has a relay, an sshd and a tmux of its own.
func BenchmarkTyping(b *testing.B) {
	const machines, tabsEach = 100, 10
	rig.Once(b, fmt.Sprint(machines*tabsEach, " tabs on ", machines, " Machines"), func(b *testing.B) {
		var f figures
		defer f.print()
		_, node, db := newLoneNode(b)
		typists := make([]typist, machines)
		for i := range typists {
			tmux := rig.NewTmux(b)
			typists[i].pane = tmux.NewSession("echo", "stty raw -echo; exec cat")
			node.NewMachine(fmt.Sprint("m", i), tmux)
		}
		idle := spent(b, node, db)
		for i := range typists {
			typists[i].tab = node.Attach(fmt.Sprint("m", i), "echo")
			typists[i].tab.TakeOver(200, 50)
		}
		opened := spent(b, node, db)
		f.addCosts("a Machine's first tab", machines, idle, opened)
		f.add("a Machine's first tab: resident, KiB", (opened.resident-idle.resident)/1024/machines)
		var observers []*rig.Tab
		for i := range machines {
			name := fmt.Sprint("m", i)
			session := node.Session(name, "echo").Identity
			for range tabsEach - 1 {
				observers = append(observers, node.Open(name, session))
				observers[len(observers)-1].WaitLive()
			}
		}
		watched := spent(b, node, db)
		f.addCosts("a further tab", len(observers), opened, watched)
		f.add("a further tab: resident, KiB", (watched.resident-opened.resident)/1024/float64(len(observers)))
		f.addRowSize(b, db, "attachments")

		for range runs {
			before, each := spent(b, node, db), make([][]time.Duration, machines)
			var typing sync.WaitGroup
			for i, t := range typists {
				typing.Go(func() { each[i] = t.echoes() })
			}
			typing.Wait()
			after, times := spent(b, node, db), slices.Sorted(slices.Values(slices.Concat(each...)))
			f.add("echo, median ms", milliseconds(times[len(times)/2]))
			f.add("echo, p99 ms", milliseconds(times[len(times)*99/100]))
			f.addRates("typing", before, after)
			f.add("typing: resident for each tab, KiB", (after.resident-idle.resident)/1024/(machines*tabsEach))
		}

		before := spent(b, node, db)
		for _, tab := range observers {
			tab.Close()
		}
		rig.Eventually(b, "their ends are stored", func() bool { return len(rig.Must(node.API.Attachments(b.Context()))(b)) == machines })
		f.addCosts("a tab's end", len(observers), before, spent(b, node, db))
	})
}
