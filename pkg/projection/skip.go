package projection

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/owlmux/owlmux/tmuxctl"
)

// A pane that floods is skipped: tmux sends none of its output, and viewers get glimpses of its screen until it calms.
const (
	// glimpseEvery is the least rest between glimpses, and unseenEvery the same while nobody sees the pane.
	glimpseEvery = 40 * time.Millisecond
	unseenEvery  = 120 * time.Millisecond
	// A pane is resumed once its glimpses in a row add up to leastCalm. That doubles each time that it floods again within relapse.
	leastCalm, mostCalm = 3 * still, 48 * still
	relapse             = time.Second
)

var skips = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "owlmux_pane_skips_total", Help: "Times that a flooding pane was paused, by what gave it away.",
}, []string{"trigger"})

func (s *Session) startSkipping(p *pane, trigger string) {
	skips.WithLabelValues(trigger).Inc()
	f := &p.flow
	f.needed = choose(time.Since(f.resumed) < relapse, min(2*f.needed, mostCalm), leastCalm)
	p.paused = true
	id, needed := p.ID, f.needed
	s.spawn(func(ctx context.Context) {
		// A client that has ended is Run's to report. A pane that has left this session is resumed too, for its return.
		if s.pause(ctx, p, id) == nil {
			s.glimpseUntilCalm(ctx, p, id, needed)
		}
		s.mu.Lock()
		f.resumed = time.Now()
		s.mu.Unlock()
		_ = s.resume(ctx, p, id, func() {})
	})
}

func (s *Session) glimpseUntilCalm(ctx context.Context, p *pane, id tmuxctl.PaneID, needed calm) {
	var last tmuxctl.Snapshot
	for sum, lastAsked := restless, time.Now(); ; {
		asked := time.Now()
		now, err := tmuxctl.Glimpse(tmuxctl.Target{Session: s.id, Pane: id}, last.Alternate).Do(ctx, s.client)
		if err != nil {
			return
		}
		sign := judge(&last, &now, asked.Sub(lastAsked))
		if sum = choose(sign == restless, restless, sum+sign); sum >= needed {
			return
		}
		last, lastAsked = now, asked
		select {
		case <-time.After(s.showGlimpse(p, readPicture(&now), time.Since(asked))):
		case <-ctx.Done():
			return
		}
	}
}

// showGlimpse returns the rest until the next, which leaves a slow link idle for half of the time.
func (s *Session) showGlimpse(p *pane, now *picture, took time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paint(p, now)
	seen := s.anyViewer(func(v *Viewer) bool {
		_, shown := v.live[p.ID]
		return shown && !v.hidden
	})
	return max(choose(seen, glimpseEvery, unseenEvery), min(took-s.link.usual, relapse))
}
