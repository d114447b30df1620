package ownership_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

var (
	onlySeed  = flag.Uint64("sim.seed", 0, "simulate only this seed, and log its whole trace")
	seedCount = flag.Int("sim.seeds", 0, "simulate this many seeds")
)

// simulation is a cluster of real incarnations, claims and sockets in virtual
// time. The database, the network and the code around them are imitations.
type simulation struct {
	loop
	ownership.Timing
	t        *testing.T
	seed     uint64
	listener ownership.Listener
	tally    map[string]int

	nodes     []*process // the latest of each name
	processes []*process
	machines  []*simMachine
	links     map[uuid.UUID]*link // by connection
	closing   bool

	ledger       *memoryLedger
	inboxMu      sync.Mutex
	inbox        []*exchange
	exchanges    []*exchange // unanswered
	blocked      []*exchange // waiting for a lock
	lastClaiming *link

	weather       weather
	troubledUntil time.Duration
	database      passage
	// skew is how far the database's clock has stepped.
	skew, nextStep time.Duration
}

// scenario starts a cluster and does things to it.
type scenario func(*simulation, *task)

// simulate plays a scenario, and then checks that the cluster recovers and shuts down.
func simulate(t *testing.T, seed uint64, play scenario) (s *simulation) {
	s = &simulation{seed: seed, tally: map[string]int{}, links: map[uuid.UUID]*link{}, ledger: newMemoryLedger()}
	s.rand = rand.New(rand.NewPCG(seed, 0))
	s.listener.TCPListener = rig.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	defer s.listener.Close()
	defer s.reportLeak()
	synctest.Test(t, func(t *testing.T) {
		s.t, s.began, s.stirred = t, time.Now(), make(chan struct{}, 1)
		defer s.dismantle()
		playing := true
		s.spawn(nil, func(t *task) {
			play(s, t)
			s.recovers(t)
			s.shutDown(t)
			playing = false
		})
		s.runWhile(func() bool { return playing }, s.observe)
	})
	return s
}

// reportLeak turns synctest's panic over goroutines that outlive it into a violation, which names its seed.
func (s *simulation) reportLeak() {
	if r := recover(); r != nil {
		s.violated(errLeaked, "%v", r)
	}
}

// start needs a timing whose every fraction in use is whole ticks, since
// a frozen node wakes as often as its deadline is near.
func (s *simulation) start(t *task, timing ownership.Timing, nodes, machines, rivals int) {
	s.Timing, s.nodes = timing, make([]*process, nodes)
	s.log("%d nodes, %d Machines, %d of them with two relays, %+v", nodes, machines, rivals, timing)
	s.audit()
	for slot := range nodes {
		s.boot(slot)
		t.sleep(s.between(0, s.TTL/6))
	}
	for i := range machines {
		if i < rivals {
			s.addMachine(2)
		} else {
			s.addMachine(1)
		}
	}
}

func (s *simulation) observe() {
	s.ledger.now = s.now + s.skew
	s.collect()
	for _, p := range s.nodes {
		if p != nil && p.current != nil && p.running() {
			s.inspect(p.current)
		}
	}
}

// dismantle gives the incarnations of crashed processes the time to end, so that any goroutine left is a leak.
func (s *simulation) dismantle() {
	synctest.Wait()
	for _, p := range s.processes {
		p.kill(0)
	}
	time.Sleep(s.TTL)
	for _, t := range s.tasks {
		t.stop()
	}
}

func (s *simulation) lines(last int) []string {
	var lines []string
	for _, line := range s.trace[max(len(s.trace)-last, 0):] {
		lines = append(lines, line.String())
	}
	return lines
}

// explain fails the test with all that is needed to see it again.
func (s *simulation) explain(t *testing.T, problem any) {
	t.Helper()
	t.Fatalf("seed %d: %v\n%s\nReplay it with: go test ./ownership -v -run '^%s$' -sim.seed %d",
		s.seed, problem, strings.Join(s.lines(60), "\n"), t.Name(), s.seed)
}

// eachSeed judges a run of each seed from 1 to count, unless a flag says otherwise, and returns their sum.
func eachSeed(t *testing.T, count int, play scenario, judge func(*simulation)) (tally map[string]int) {
	first, last := uint64(1), uint64(count)
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	} else if *seedCount != 0 {
		last = uint64(*seedCount)
	}
	tally = map[string]int{}
	var elapsed time.Duration
	for seed := first; seed <= last; seed++ {
		s := simulate(t, seed, play)
		if *onlySeed != 0 {
			t.Log("\n" + strings.Join(s.lines(len(s.trace)), "\n"))
		}
		judge(s)
		elapsed += s.now
		for what, n := range s.tally {
			tally[what] += n
		}
	}
	var counts []string
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		counts = append(counts, fmt.Sprintf("%s %d", what, tally[what]))
	}
	t.Logf("seeds %d to %d, %s of virtual time: %s", first, last, elapsed.Round(time.Second), strings.Join(counts, ", "))
	return tally
}

// breaksNoRule is the usual judge.
func breaksNoRule(t *testing.T) func(*simulation) {
	return func(s *simulation) {
		if s.violation != nil {
			s.explain(t, s.violation)
		}
	}
}
