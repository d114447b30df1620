package projection

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// A pane floods once it has drawn floodBurst bytes more than floodRate a second allows. That is
	// far more than anyone reads, since bells and notifications go unheard while it is skipped.
	floodRate  = 512 << 10
	floodBurst = 256 << 10
	// undrawnBurst is the same for all its bytes, and has room for the largest copy.
	undrawnBurst = floodBurst + 2*maxLongString
	// probeAfter is how much output it takes until the Machine's link is checked for a queue.
	probeAfter = 4 << 10
)

// flow measures one pane's output.
type flow struct {
	drawn, all *rate.Limiter
	// sinceProbe is what it has drawn since the probe of that number was sent.
	sinceProbe, probe int
	// needed is how calm it had to be the last time that it was skipped, and resumed when that was over.
	needed  calm
	resumed time.Time
}

// link measures the way from tmux, with one probe at a time.
type link struct {
	roundTrip
	probes int
	// probed is when the probe under way was sent, and zero if none is.
	probed     time.Time
	sinceProbe int
}

// meter starts skipping a pane that draws too fast, or that keeps the link's queue full.
func (s *Session) meter(p *pane, all, drawn int, now time.Time) {
	f, l := &p.flow, &s.link
	if p.paused || s.spawn == nil {
		return
	}
	if f.drawn == nil {
		f.drawn, f.all = rate.NewLimiter(floodRate, floodBurst), rate.NewLimiter(floodRate, undrawnBurst)
	}
	if f.probe != l.probes {
		f.probe, f.sinceProbe = l.probes, 0
	}
	f.sinceProbe += drawn
	l.sinceProbe += drawn

	switch waiting := !l.probed.IsZero(); {
	case !f.drawn.AllowN(now, drawn), !f.all.AllowN(now, all):
		s.startSkipping(p, skipsByRate)
	case waiting && l.isLate(l.probed, now) && f.sinceProbe > probeAfter:
		s.startSkipping(p, skipsByDelay)
	case !waiting && l.sinceProbe > probeAfter:
		l.probes, l.probed, l.sinceProbe = l.probes+1, now, 0
		s.spawn(s.probe)
	}
}

func (s *Session) probe(ctx context.Context) {
	// A client that has ended is Run's to report.
	_ = tmuxctl.Ping().Start(ctx, s.client, func(tmuxctl.None, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.link.probed, s.link.sinceProbe = time.Time{}, 0
	})
}
