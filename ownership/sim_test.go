package ownership_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

var (
	defaultTiming = ownership.Timing{TTL: 15 * time.Second, Margin: 3 * time.Second}
	narrowMargin  = ownership.Timing{TTL: 12 * time.Second, Margin: 30 * time.Millisecond}
	wideMargin    = ownership.Timing{TTL: 18 * time.Second, Margin: 10800 * time.Millisecond}
)

func stormy(s *simulation, t *task) {
	s.start(t, oneOf(&s.loop, defaultTiming, defaultTiming, narrowMargin, wideMargin), 2+s.rand.IntN(3), 2+s.rand.IntN(4), s.rand.IntN(2))
	s.storm(t, s.randomWeather(), 6*s.TTL)
}

func TestSimulatedStorms(t *testing.T) {
	tally := eachSeed(t, rig.Rounds(45), stormy, breaksNoRule(t))
	for _, f := range slices.Concat(messageFaults, blows, []fault{reordered, withdrawnByOwner, withdrawnByOther}) {
		if tally[f] == 0 && *onlySeed == 0 {
			t.Errorf("no seed had the fault %q", f)
		}
	}
}

// In a storm of everything, few withdrawals find an owner that lasts.
func TestSimulatedWithdrawals(t *testing.T) {
	eachSeed(t, rig.Rounds(4), func(s *simulation, t *task) {
		s.start(t, defaultTiming, 3, 2, 1)
		w := s.randomWeather()
		w.messages[delayed], w.blows = true, []fault{reenrolment}
		s.storm(t, w, 6*s.TTL)
	}, breaksNoRule(t))
}

// The first node has more Machines than a drain lets go at once, or leaves unreleased.
func TestSimulatedDrainOfACrowd(t *testing.T) {
	eachSeed(t, rig.Rounds(1), func(s *simulation, t *task) {
		s.start(t, defaultTiming, 1, 140, 0)
		s.recovers(t)
		s.nodes = append(s.nodes, nil)
		s.boot(1)
		s.nodes[0].terminating = true
		s.storm(t, weather{map[fault]bool{delayed: true, lost: true, commitUnanswered: true}, []fault{linkCut, reenrolment}}, s.TTL/3)
	}, breaksNoRule(t))
}

func TestSimulationRepeatsFromItsSeed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachSeed(t, rig.Rounds(4), stormy, func(first *simulation) {
		runtime.GOMAXPROCS(4)
		second := simulate(t, first.seed, stormy)
		runtime.GOMAXPROCS(1)
		want, got := append(first.lines(len(first.trace)), "the end"), append(second.lines(len(second.trace)), "the end")
		for i := range want {
			if got[i] != want[i] {
				first.trace = first.trace[:i]
				first.explain(t, fmt.Sprintf("after this, one run has %q and the other %q", want[i], got[i]))
			}
		}
	})
}

func TestSimulatedShortOutageFencesNobody(t *testing.T) {
	const cycle, phases = 2500 * time.Millisecond, 20
	length := defaultTiming.TTL/2 - tick
	// An outage that changes its manner, as when a proxy gives up on the database, can swallow the last renewal in time.
	for _, manner := range [][2]passage{{silent, silent}, {refusing, refusing}, {refusing, silent}, {silent, refusing}} {
		t.Run(fmt.Sprintf("%s_then_%s", manner[0], manner[1]), func(t *testing.T) {
			eachSeed(t, rig.Rounds(1), func(s *simulation, t *task) {
				s.start(t, defaultTiming, 3, 2, 0)
				s.recovers(t)
				// The worst phases are those that catch a renewal under way.
				offsets := []time.Duration{0, 2 * tick, 4 * tick, 6 * tick}
				for phase := time.Duration(0); phase < cycle; phase += cycle / phases {
					offsets = append(offsets, phase+s.between(0, cycle/phases))
				}
				for _, offset := range offsets {
					l := s.nodes[0].current
					deadline := l.deadline
					t.until(func() bool { return l.deadline != deadline })
					renewed := l.deadline - (s.TTL - s.Margin)
					t.sleep(renewed + cycle + offset - l.clock())

					s.log("outage, %s after a renewal was sent", offset)
					s.tally[outage]++
					s.database = manner[0]
					s.after(length-s.between(tick, cycle), nil, func() { s.database = manner[1] })
					t.sleep(length)
					s.database = passing
					t.sleep(2 * cycle)
					if s.tally["incarnations"] > len(s.nodes) || slices.ContainsFunc(s.nodes, func(p *process) bool { return p.current.fenced }) {
						s.violated(errNeedlessFence, "it began %s after a renewal was sent", offset)
					}
				}
			}, breaksNoRule(t))
		})
	}
}

// S is the one timing assumption, and the simulation can tell to the tick when it fails.
func TestSimulatedClockStep(t *testing.T) {
	for _, step := range []struct {
		name string
		by   time.Duration
		want error
	}{
		{"within_S", defaultTiming.Margin, nil},
		// The database counts from when a renewal arrives, which is up to 4 ticks after it was sent.
		{"beyond_S", defaultTiming.Margin + 5*tick, errNotOwner},
	} {
		t.Run(step.name, func(t *testing.T) {
			eachSeed(t, rig.Rounds(3), func(s *simulation, t *task) {
				s.start(t, defaultTiming, 3, 2, 1)
				s.recovers(t)
				owner := s.machines[0].lastWriter.life
				owner.path[toDatabase] = silent
				t.sleep(s.between(tick, s.TTL/2))
				s.stepClock(step.by)
				t.sleep(s.TTL)
				owner.path[toDatabase] = passing
			}, func(s *simulation) {
				if !errors.Is(s.violation, step.want) {
					s.explain(t, fmt.Sprintf("got %v, want %v", s.violation, step.want))
				}
			})
		})
	}
}
