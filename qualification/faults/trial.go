package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

// trial is a cluster under typing, which takes rounds of faults.
type trial struct {
	*cluster
	writers *writers
	chance  *rand.Rand

	// These count the faults that took effect.
	byKind          map[string]int
	total, onOwners int
	recoveries      []time.Duration
}

func qualifying() bool { return os.Getenv("OWLMUX_QUALIFY") != "" }

// seed is fixed in CI, and new in each run of "make qualify".
func seed(t testing.TB) uint64 {
	fallback := uint64(1)
	if qualifying() {
		fallback = rand.Uint64N(1e9)
	}
	n := rig.Must(strconv.ParseUint(cmp.Or(os.Getenv("OWLMUX_FAULT_SEED"), fmt.Sprint(fallback)), 10, 64))(t)
	t.Logf("OWLMUX_FAULT_SEED=%d", n)
	return n
}

func newTrial(t testing.TB, env ...string) *trial {
	c := newCluster(t, slices.Concat(shortLease, env)...)
	shared, plain, contested, scripted := c.addMachine("shared", 2), c.addMachine("plain", 1), c.addMachine("contested", 1), c.addMachine("scripted", 1)
	// A relay closes its old tunnel before it dials again, which hides a second owner. Its twin does not.
	contested.startRelay(t)
	w := c.newWriters()
	w.keepTyping(shared)
	w.keepSending(shared.panes[1], 4*time.Second)
	w.keepTyping(plain)
	w.keepTyping(contested)
	w.keepSending(scripted.panes[0], 150*time.Millisecond)

	r := &trial{cluster: c, writers: w, chance: rand.New(rand.NewPCG(seed(t), 0)), byKind: map[string]int{}}
	t.Cleanup(r.keepEvidence)
	r.awaitRecovery()
	return r
}

func (r *trial) logf(format string, args ...any) {
	r.t.Helper()
	r.t.Logf("%s %s", time.Now().UTC().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// deal shuffles kinds into rounds of one to most.
func (r *trial) deal(kinds []kind, most int) (rounds [][]kind) {
	kinds = slices.Clone(kinds)
	r.chance.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	for len(kinds) > 0 {
		size := min(1+r.chance.IntN(most), len(kinds))
		rounds, kinds = append(rounds, kinds[:size]), kinds[size:]
	}
	return rounds
}

// round injects faults that overlap, and once all have healed requires a full recovery.
func (r *trial) round(kinds []kind) {
	var injecting sync.WaitGroup
	for i, k := range kinds {
		s := &strike{cluster: r.cluster, Rand: rand.New(rand.NewPCG(r.chance.Uint64(), 0))}
		injecting.Go(func() {
			time.Sleep(s.leases(0, 0.15*float64(i)))
			began := time.Now()
			tookEffect := k.inject(s)
			r.logf("%s %s for %.2f s; on an owner: %t; took effect: %t", k.name, s.target, time.Since(began).Seconds(), s.hitOwner, tookEffect)
			if tookEffect {
				r.count(k, s)
			}
		})
	}
	injecting.Wait()
	r.recoveries = append(r.recoveries, r.awaitRecovery())
	r.buryDead()
}

func (r *trial) count(k kind, s *strike) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byKind[k.name]++
	r.total++
	if s.hitOwner || s.target == "" {
		r.onOwners++
	}
}

// awaitRecovery gives no help: connections that a fault left dead are still dead.
func (r *trial) awaitRecovery() time.Duration {
	healed, token := time.Now(), r.writers.latest()
	for ; !r.t.Failed(); time.Sleep(50 * time.Millisecond) {
		ailment := r.ailment(healed, token)
		if ailment == "" {
			r.logf("recovered in %.2f s", time.Since(healed).Seconds())
			return time.Since(healed)
		}
		if time.Since(healed) > rig.Patience {
			r.t.Errorf("%s after every fault had healed, %s; open transactions: %q", rig.Patience, ailment, r.ledger.activity())
		}
	}
	r.t.FailNow()
	return 0
}

func (r *trial) ailment(healed time.Time, token history.Token) string {
	for _, m := range r.machines {
		if !slices.ContainsFunc(m.panes, func(p *pane) bool { return p.hasReadAfter(token) }) {
			return "Machine " + m.name + " has read nothing new"
		}
	}
	for _, n := range r.nodes {
		if !n.ready() {
			return "node " + n.name + " is not ready"
		}
	}
	if r.writers.anyTabHangs(healed) {
		return "a tab hangs and has not been told"
	}
	return ""
}
