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
	// glimpseEvery is the least rest between glimpses. Nobody can read rows that race by, so for
	// those and for a pane that nobody sees, it is blurEvery.
	glimpseEvery = 40 * time.Millisecond
	blurEvery    = 125 * time.Millisecond
	// lookEvery is how often racing rows are asked whether they have stopped, on a link that is faster than that.
	lookEvery = 12 * time.Millisecond
	// Racing rows wait for up to yieldFor while keys go to another pane, less than typingGap apart.
	yieldFor, typingGap = 750 * time.Millisecond, 250 * time.Millisecond
	// A pane is resumed once its glimpses in a row add up to leastCalm. That doubles each time that it floods again within relapse.
	leastCalm, mostCalm = 3 * still, 48 * still
	relapse             = time.Second
)

var skips = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "owlmux_pane_skips_total", Help: "Times that a flooding pane was paused, by what gave it away.",
}, []string{"trigger"})

var skipsByRate, skipsByDelay = skips.WithLabelValues("rate"), skips.WithLabelValues("delay")

func (s *Session) startSkipping(p *pane, trigger prometheus.Counter) {
	trigger.Inc()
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
	target := s.target(id)
	var last tmuxctl.Snapshot
	for sum, recentRows := restless, new(0); ; {
		asked := time.Now()
		now, err := tmuxctl.Glimpse(target, last.Alternate).Do(ctx, s.client)
		if err != nil {
			return
		}
		took, sign := time.Since(asked), judge(&last, &now, *recentRows)
		if sum = choose(sign == restless, restless, sum+sign); sum >= needed {
			return
		}
		racing := sign == restless && now.HistoryRows != last.HistoryRows
		last = now

		seen, trip := s.showGlimpse(p, readPicture(&now))
		for start := time.Now(); racing && time.Since(start) < yieldFor && s.isTypingBeside(p); {
			time.Sleep(lookEvery)
		}
		// A slow link is left idle for half of the time.
		queued := min(took-trip, relapse)
		if seen && racing && trip < lookEvery {
			time.Sleep(queued)
			recentRows = new(s.awaitLull(ctx, target, now.HistoryRows))
		} else {
			time.Sleep(max(choose(seen, glimpseEvery, blurEvery), queued) - lookEvery)
			// The next glimpse's reply follows this one's, and fails if this does.
			_ = tmuxctl.Look(target).Start(ctx, s.client, func(screen tmuxctl.Screen, _ error) { *recentRows = screen.HistoryRows })
			time.Sleep(lookEvery)
		}
	}
}

func (s *Session) showGlimpse(p *pane, now *picture) (seen bool, trip time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paint(p, now)
	return s.anyViewer(func(v *Viewer) bool {
		_, shown := v.live[p.ID]
		return shown && !v.hidden
	}), s.link.usual
}

func (s *Session) isTypingBeside(p *pane) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.typedInto != p && time.Since(s.typed) < typingGap
}

// awaitLull waits until the pane has stopped scrolling, or for blurEvery. It returns the history's length lookEvery earlier.
func (s *Session) awaitLull(ctx context.Context, target tmuxctl.Target, rows int) int {
	for start := time.Now(); ; {
		if time.Sleep(lookEvery); time.Since(start) >= blurEvery {
			return rows
		}
		now, err := tmuxctl.Look(target).Do(ctx, s.client)
		if err != nil || now.HistoryRows == rows {
			return rows
		}
		rows = now.HistoryRows
	}
}
