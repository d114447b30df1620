package workspace

import (
	"context"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"github.com/owlmux/owlmux/pkg/lookout"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// MaxWaits is how many a Machine serves at once.
	MaxWaits = 64
	// waitLeg is the longest that one request waits, which is well within what proxies allow.
	waitLeg = 20 * time.Second
	// A wait looks often at first, since most answers come at once.
	firstPause = 10 * time.Millisecond
	lastPause  = 100 * time.Millisecond
)

var waitsOpen = promauto.NewGauge(prometheus.GaugeOpts{
	Name: "owlmux_pane_waits", Help: "Waits that are more than one look, on Machines that this node owns.",
})

// waits is what a Machine's waits share.
type waits struct {
	open atomic.Int64
	// looking lets one look at a time, so that many waits load the Machine no more than one busy program.
	looking *semaphore.Weighted
}

// wait looks at a pane again and again through plain tmux processes, since
// attaching would clear flags. tmux's history keeps what passes between looks.
type wait struct {
	progress
	machine *Machine
	pattern *regexp.Regexp
	quiet   time.Duration

	// vitals are the last reading's, and zero before the first.
	vitals    tmuxctl.Vitals
	changedAt time.Time
}

// Wait waits for a pattern or for quiet in a pane, or a session's active pane. It needs no control.
func (m *Machine) Wait(ctx context.Context, request WaitRequest) (WaitResult, error) {
	pattern, err := request.compile()
	if err != nil {
		return WaitResult{}, err
	}
	defer m.waits.open.Add(-1)
	if m.waits.open.Add(1) > MaxWaits {
		return WaitResult{}, problem.New(problem.TooLarge, "A Machine serves %d waits at once. Let some end first.", MaxWaits)
	}
	if request.Timeout > 0 {
		waitsOpen.Inc()
		defer waitsOpen.Dec()
	}

	start := time.Now()
	w := &wait{machine: m, pattern: pattern, quiet: request.Quiet.duration()}
	if w.progress, err = m.beginWait(ctx, request); problem.Is(err, problem.NotFound) {
		return WaitResult{Outcome: Gone}, nil
	} else if err != nil {
		return WaitResult{}, err
	}
	w.changedAt = time.Now().Add(-w.Quiet)
	result, err := w.run(ctx, start, request.Timeout.duration())
	if result.Pane = &w.Pane; result.Outcome == Pending || result.Outcome == TimedOut {
		result.Resume = w.encode()
	}
	return result, err
}

func (m *Machine) beginWait(ctx context.Context, request WaitRequest) (progress, error) {
	if request.Resume != "" {
		return decodeProgress(request.Resume)
	}
	return working(m, func() (p progress, err error) {
		target, err := m.host.Find(ctx, request.Target)
		p.paneKey = paneKey{target.Server, target.Pane}
		if err == nil && request.SinceSend && request.Pattern != "" {
			p.Place, err = m.lastSend(p.paneKey)
		}
		return p, err
	})
}

func (w *wait) run(ctx context.Context, start time.Time, timeout time.Duration) (WaitResult, error) {
	for first := true; ; first = false {
		asked := time.Now()
		result, err := w.lookInTurn(ctx)
		switch waited := asked.Sub(start); {
		case problem.Is(err, problem.NotFound):
			return WaitResult{Outcome: Gone}, nil
		case err != nil && !first:
			// The client keeps its place, and hears the cause if that lasts.
			return WaitResult{Outcome: Pending}, nil
		case err != nil || result.Outcome != "":
			return result, err
		case waited >= timeout:
			return WaitResult{Outcome: TimedOut}, nil
		case waited >= waitLeg:
			return WaitResult{Outcome: Pending}, nil
		}
		pause := min(max(time.Since(start)/10, firstPause), lastPause, time.Until(start.Add(timeout)))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return WaitResult{}, context.Cause(ctx)
		}
	}
}

// lookInTurn counts as work only while it runs, so a drain waits for one look at most.
func (w *wait) lookInTurn(ctx context.Context) (WaitResult, error) {
	if w.machine.waits.looking.Acquire(ctx, 1) != nil {
		return WaitResult{}, context.Cause(ctx)
	}
	defer w.machine.waits.looking.Release(1)
	return working(w.machine, func() (WaitResult, error) { return w.look(ctx) })
}

// look has no outcome while the wait goes on.
func (w *wait) look(ctx context.Context) (WaitResult, error) {
	asked := time.Now()
	match, err := w.readChanges(ctx)
	if err != nil {
		return WaitResult{}, err
	}
	w.Quiet = max(asked.Sub(w.changedAt), 0)
	switch {
	case match != nil:
		return WaitResult{Outcome: Matched, Match: match}, nil
	case w.vitals.Dead:
		result := WaitResult{Outcome: Exited}
		if status, err := strconv.Atoi(w.vitals.ExitStatus); err == nil {
			result.ExitStatus = &status
		}
		return result, nil
	case w.pattern == nil && w.Quiet >= w.quiet:
		return WaitResult{Outcome: Quiet}, nil
	}
	return WaitResult{}, nil
}

func (w *wait) readChanges(ctx context.Context) (match *lookout.Match, err error) {
	host := w.machine.host
	if w.vitals.Unchanged(w.vitals) {
		// It has been still, so the short question will most likely do.
		if vitals, err := host.Vitals(ctx, w.Pane); err == nil && vitals.Unchanged(w.vitals) {
			return nil, nil
		}
	}
	var tail tmuxctl.Tail
	for depth, deepEnough := 0, false; !deepEnough; {
		if w.pattern != nil {
			depth = min(max(4*depth, w.Place.Depth(max(w.vitals.History, tail.History))), lookout.MaxDepth)
		}
		if tail, err = host.Tail(ctx, w.Server, w.Pane, depth); err != nil {
			return nil, err
		}
		if deepEnough = w.pattern == nil; !deepEnough {
			match, deepEnough = w.Place.Search(tail, w.pattern)
		}
	}
	if digest := lookout.Digest(tail); digest != w.Digest {
		w.Digest, w.changedAt = digest, time.Now()
	}
	w.vitals = tail.Vitals
	return match, nil
}
