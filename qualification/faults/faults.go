package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

// The shortened L and S.
const (
	leaseTTL    = 3 * time.Second
	leaseMargin = 500 * time.Millisecond
)

var shortLease = []string{"OWLMUX_LEASE_TTL=" + leaseTTL.String(), "OWLMUX_LEASE_MARGIN=" + leaseMargin.String()}

// A kind of fault is injected and healed by one call, which reports whether it took effect.
type kind struct {
	name   string
	inject func(*strike) bool
}

var databaseOutlastsLease = kind{"database-silent-past-lease", partition(databaseLink, silent, 1.2, 1.6)}

func allKinds() []kind {
	kinds := []kind{
		{"kill", onProcess(kill)},
		{"sigterm", onProcess(terminate)},
		{"freeze-short", onProcess(freeze(0.1, 0.6))},
		{"freeze-past-lease", onProcess(freeze(1.1, 1.6))},
		{"drain", onProcess(order(api.Client.Drain))},
		{"fence", onProcess(order(api.Client.Fence))},
		{"postgres-restart", restartDatabase((*rig.Postgres).Stop)},
		{"postgres-kill", restartDatabase((*rig.Postgres).Kill)},
		{"claim-commit-lost", breakTransaction("claim", false)},
		{"claim-reply-lost", breakTransaction("claim", true)},
		{"release-reply-lost", breakTransaction("release", true)},
		{"node-isolated", partition((*node).links, silent, 0.3, 1.6)},
		databaseOutlastsLease,
	}
	for name, links := range map[string]func(*node) []*link{"database": databaseLink, "peer": peerLink, "relay": frontLink} {
		for manner, how := range map[string]func(*strike) rule{"cut": cut, "silent": silent, "one-way": oneWay, "late": late, "dead": dead} {
			kinds = append(kinds, kind{name + "-" + manner, partition(links, func(s *strike) rule {
				r := how(s)
				r.tunnelsOnly = name == "relay"
				return r
			}, 0.2, 1.4)})
		}
	}
	slices.SortFunc(kinds, func(a, b kind) int { return strings.Compare(a.name, b.name) })
	return kinds
}

// strike is one injection, with its own source of chance.
type strike struct {
	*cluster
	*rand.Rand
	// target is the node that was chosen, if any, and hitOwner whether it served a Machine then.
	target   string
	hitOwner bool
}

// leases is a time between two multiples of L.
func (s *strike) leases(least, most float64) time.Duration {
	return time.Duration((least + s.Float64()*(most-least)) * float64(leaseTTL))
}

// choose picks a node that is available, and four times in five prefers an owner.
func (s *strike) choose(available func(*node) bool) *node {
	owners, _ := s.tap.served()
	preferOwner := s.IntN(5) > 0
	candidates := slices.Clone(s.nodes)
	s.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	for _, anyNode := range []bool{!preferOwner, true} {
		for _, n := range candidates {
			if owns := slices.Contains(owners, n.name); (owns || anyNode) && available(n) {
				s.target, s.hitOwner = n.name, owns
				return n
			}
		}
	}
	return nil
}

func onProcess(inject func(*strike, *node) bool) func(*strike) bool {
	return func(s *strike) bool {
		n := s.choose(func(n *node) bool { return n.busy.TryLock() })
		if n == nil {
			return false
		}
		defer n.busy.Unlock()
		if n.Exited() {
			s.t.Fatalf("node %s exited by itself", n.name)
		}
		return inject(s, n)
	}
}

func kill(s *strike, n *node) bool {
	n.Signal(syscall.SIGKILL)
	n.ended()
	time.Sleep(s.leases(0, 1.2))
	n.start()
	return true
}

func terminate(s *strike, n *node) bool {
	n.Signal(syscall.SIGTERM)
	if status := n.ended(); status != 0 {
		s.t.Errorf("node %s exited with %d after SIGTERM", n.name, status)
	}
	n.start()
	return true
}

func freeze(least, most float64) func(*strike, *node) bool {
	return func(s *strike, n *node) bool {
		from := time.Now()
		n.Signal(syscall.SIGSTOP)
		time.Sleep(s.leases(least, most))
		state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.PID()))
		n.Signal(syscall.SIGCONT)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.freezes = append(s.freezes, history.Freeze{Node: n.name, From: from, To: time.Now()})
		return strings.Contains(string(state), "(stopped)")
	}
}

// order is an operator who drains or fences a node, waits until it owns nothing, and restarts it.
func order[T any](give func(api.Client, context.Context, string) (T, error)) func(*strike, *node) bool {
	return func(s *strike, n *node) bool {
		// By id, so that a request that a partition delays cannot hit the next process.
		id := s.ledger.process(n.name)
		ctx, cancel := context.WithTimeout(context.Background(), leaseTTL)
		defer cancel()
		_, err := give(s.api, ctx, id)
		if err == nil {
			rig.Eventually(s.t, "node "+n.name+" owns nothing", func() bool { return !slices.Contains(s.ledger.owners(), id) })
			time.Sleep(s.leases(0, 0.5))
		}
		return terminate(s, n) && err == nil
	}
}

func restartDatabase(stop func(*rig.Postgres)) func(*strike) bool {
	return func(s *strike) bool {
		if !s.ledger.restarting.TryLock() {
			return false
		}
		defer s.ledger.restarting.Unlock()
		stop(s.ledger.Postgres)
		time.Sleep(s.leases(0, 1))
		s.ledger.Start()
		return true
	}
}

// breakTransaction sets a trap, and cuts a tunnel so that a release and a claim follow.
func breakTransaction(change string, afterCommit bool) func(*strike) bool {
	return func(s *strike) bool {
		t := &trap{change, afterCommit, (*flow).kill, make(chan struct{})}
		if afterCommit && s.IntN(2) == 0 {
			t.spring = (*flow).reset
		}
		if !s.ledger.trap.CompareAndSwap(nil, t) {
			return false
		}
		if _, flows := s.tap.served(); len(flows) > 0 {
			flows[s.IntN(len(flows))].reset()
		}
		select {
		case <-t.sprung:
			return true
		case <-time.After(3 * leaseTTL / 2):
			return !s.ledger.trap.CompareAndSwap(t, nil)
		}
	}
}

func databaseLink(n *node) []*link { return []*link{n.database} }
func peerLink(n *node) []*link     { return []*link{n.peer} }
func frontLink(n *node) []*link    { return []*link{n.front} }

func cut(*strike) rule    { return rule{cut: true} }
func dead(*strike) rule   { return rule{kill: true} }
func silent(*strike) rule { return rule{hold: [2]bool{true, true}} }
func late(s *strike) rule { return rule{delay: s.leases(0.05, 1)} }

func oneWay(s *strike) (r rule) {
	r.hold[s.IntN(2)] = true
	return r
}

func partition(links func(*node) []*link, how func(*strike) rule, least, most float64) func(*strike) bool {
	return func(s *strike) (tookEffect bool) {
		r, lasts := how(s), s.leases(least, most)
		var heals []func() bool
		for _, l := range links(s.choose(func(*node) bool { return true })) {
			heals = append(heals, l.impose(r))
		}
		time.Sleep(lasts)
		for _, heal := range heals {
			tookEffect = heal() || tookEffect
		}
		return tookEffect
	}
}
