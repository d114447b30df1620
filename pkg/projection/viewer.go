package projection

import (
	"reflect"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// rest is the least time between a viewer's falling behind and its next snapshot.
	rest = 50 * time.Millisecond
	// refreshInterval is the least time between the snapshots that one viewer asks for.
	refreshInterval = 250 * time.Millisecond
)

var (
	framesQueued = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "owlmux_viewer_bytes_total", Help: "Terminal bytes queued for viewers, by kind of frame.",
	}, []string{"kind"})
	outputBytes   = framesQueued.WithLabelValues("output")
	snapshotBytes = framesQueued.WithLabelValues("snapshot")
	fallbacks     = promauto.NewCounter(prometheus.CounterOpts{
		Name: "owlmux_viewer_fallbacks_total", Help: "Times that a viewer ran out of credit and dropped to a snapshot.",
	})
)

// Options say what kind of viewer one is.
type Options struct {
	// ScreenOnly tells it only what the session's windows show from now on: no key bindings, no history,
	// and nothing that an alternate screen hides. Its checks bring that back once it shows.
	ScreenOnly bool
	// Deflate says that it takes compressed frames.
	Deflate bool
}

// Viewer is one reader of a session. Its fields are guarded by the session's lock.
type Viewer struct {
	s       *Session
	ready   chan struct{}
	options Options
	hidden  bool

	// current is tmux's window when last seen; window differs while the viewer looks elsewhere.
	current, window tmuxctl.WindowID
	layout          *Layout
	layoutSent      bool
	keysSent        *Keys
	// live has an entry for each pane shown: whether its picture is up to date.
	live map[tmuxctl.PaneID]bool

	// resting holds the panes that must wait for their next snapshot.
	resting  map[tmuxctl.PaneID]bool
	withheld map[tmuxctl.PaneID]*withheld

	queue  [][]byte
	queued int
	owed   account
	// refreshes are the panes asked for since the last were granted; nil when one would be granted at once.
	refreshes map[tmuxctl.PaneID]struct{}
}

// Join adds a viewer, which must leave.
func (s *Session) Join(options Options) *Viewer {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &Viewer{s: s, ready: make(chan struct{}, 1), options: options, resting: map[tmuxctl.PaneID]bool{}, withheld: map[tmuxctl.PaneID]*withheld{}}
	s.viewers[v] = struct{}{}
	v.follow()
	return v
}

// Leave removes the viewer.
func (v *Viewer) Leave() {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	delete(v.s.viewers, v)
}

// Ready receives when [Viewer.Take] may have something.
func (v *Viewer) Ready() <-chan struct{} { return v.ready }

// News is what a viewer has yet to be told, in this order. Any part may be empty.
// Other viewers share it, so it must not be changed.
type News struct {
	Layout *Layout
	Keys   *Keys
	Frames [][]byte
}

// Take returns the news since the last call.
func (v *Viewer) Take() (news News) {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if !v.layoutSent {
		news.Layout, v.layoutSent = v.layout, true
	}
	if v.layout != nil && !v.options.ScreenOnly && v.keysSent != v.s.keys {
		news.Keys, v.keysSent = v.s.keys, v.s.keys
	}
	news.Frames, v.queue, v.queued = v.queue, nil, 0
	return news
}

// Ack returns credit for bytes that were taken and have been dealt with.
func (v *Viewer) Ack(bytes int) error {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if bytes > v.owed.total-v.queued {
		return problem.New(problem.Invalid, "The client returned credit for more bytes than it was sent. Count only binary frames, once each.")
	}
	v.owed.repay(bytes, time.Now())
	for pane := range v.live {
		if v.wants(pane) {
			nudge(v.s.wake)
		}
	}
	return nil
}

// Show turns the viewer to a window of the session, without telling tmux. It
// follows again when tmux's current window changes.
func (v *Viewer) Show(window tmuxctl.WindowID) error {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if _, found := v.s.window(window); !found {
		return problem.New(problem.NotFound, "This session has no window %s. It may just have closed.", window)
	}
	v.window = window
	v.follow()
	return nil
}

// Refresh gets the viewer a new snapshot of a pane that it shows. Requests that come too soon wait, and merge.
func (v *Viewer) Refresh(pane tmuxctl.PaneID) error {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if _, shown := v.live[pane]; !shown {
		return problem.New(problem.NotFound, "Pane %s is not in the window shown. It may just have closed.", pane)
	}
	if v.refreshes != nil {
		v.refreshes[pane] = struct{}{}
		return nil
	}
	v.refreshes = map[tmuxctl.PaneID]struct{}{pane: {}}
	v.grantRefreshes()
	return nil
}

func (v *Viewer) grantRefreshes() {
	if len(v.refreshes) == 0 {
		v.refreshes = nil
		return
	}
	for pane := range v.refreshes {
		v.invalidate(pane)
	}
	clear(v.refreshes)
	time.AfterFunc(refreshInterval, func() {
		v.s.mu.Lock()
		defer v.s.mu.Unlock()
		v.grantRefreshes()
	})
}

// invalidate stops a pane's output until the viewer has a new snapshot.
func (v *Viewer) invalidate(pane tmuxctl.PaneID) {
	if v.dropWithheld(pane); v.live[pane] {
		v.live[pane] = false
		nudge(v.s.wake)
	}
}

// rest is invalidate, with a wait before that snapshot.
func (v *Viewer) rest(pane tmuxctl.PaneID) {
	v.live[pane], v.resting[pane] = false, true
	time.AfterFunc(rest, func() {
		v.s.mu.Lock()
		defer v.s.mu.Unlock()
		delete(v.resting, pane)
		nudge(v.s.wake)
	})
}

// follow brings the viewer's layout up to the session's state.
func (v *Viewer) follow() {
	s := v.s
	current, known := s.currentWindow()
	if !known {
		return
	}
	window, exists := s.window(v.window)
	if v.layout == nil || !exists || current.ID != v.current {
		window = current
	}
	v.current, v.window = current.ID, window.ID

	layout := s.layout(window)
	if v.options.ScreenOnly {
		layout.keepShown()
	}
	if reflect.DeepEqual(layout, v.layout) {
		return
	}
	live := make(map[tmuxctl.PaneID]bool, len(layout.Panes))
	for _, p := range layout.Panes {
		live[p.ID] = v.live[p.ID]
	}
	v.layout, v.layoutSent, v.live = layout, false, live
	nudge(v.ready)
	nudge(s.wake)
}

func (v *Viewer) wants(pane tmuxctl.PaneID) bool {
	live, shown := v.live[pane]
	return shown && !live && !v.resting[pane] && v.owed.hasCaughtUp(pane)
}

func (v *Viewer) offerOutput(pane tmuxctl.PaneID, output *frame, now time.Time) {
	switch {
	case !v.live[pane]:
	case v.hidden:
		v.withhold(pane, output)
	case v.owed.isBehind(pane, now):
		fallbacks.Inc()
		v.rest(pane)
	default:
		outputBytes.Add(v.push(output, debt{pane: pane, since: now}))
	}
}

func (v *Viewer) offerSnapshot(pane tmuxctl.PaneID, snapshot drawing) {
	if v.wants(pane) {
		v.live[pane] = true
		v.dropWithheld(pane)
		snapshotBytes.Add(v.push(snapshot.seenBy(v), debt{pane: pane, snapshot: true, since: time.Now()}))
	}
}

func (v *Viewer) push(f *frame, d debt) (bytes float64) {
	sent := f.sentTo(v)
	d.bytes = len(sent)
	v.owed.lend(d)
	v.queue, v.queued = append(v.queue, sent), v.queued+d.bytes
	nudge(v.ready)
	return float64(d.bytes)
}

func (s *Session) anyViewer(matches func(*Viewer) bool) bool {
	for v := range s.viewers {
		if matches(v) {
			return true
		}
	}
	return false
}
