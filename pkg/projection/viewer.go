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
	// credit is how many bytes a viewer may owe before it gets no more output.
	credit = 256 << 10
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

// Viewer is one reader of a session. Its fields are guarded by the session's lock.
type Viewer struct {
	s          *Session
	ready      chan struct{}
	screenOnly bool

	// current is tmux's window when last seen; window differs while the viewer looks elsewhere.
	current, window tmuxctl.WindowID
	layout          *Layout
	layoutSent      bool
	// live has an entry for each pane shown: whether its picture is up to date.
	live map[tmuxctl.PaneID]bool

	queue           [][]byte
	queued, unacked int
	restUntil       time.Time
	// refreshes are the panes asked for since the last were granted; nil when one would be granted at once.
	refreshes map[tmuxctl.PaneID]struct{}
}

// Join adds a viewer, which must leave.
func (s *Session) Join() *Viewer { return s.join(false) }

func (s *Session) join(screenOnly bool) *Viewer {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &Viewer{s: s, ready: make(chan struct{}, 1), screenOnly: screenOnly}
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

// Take returns the layout if it has changed, and the binary frames that follow
// it. Other viewers share them, so they must not be changed.
func (v *Viewer) Take() (layout *Layout, frames [][]byte) {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if !v.layoutSent {
		layout, v.layoutSent = v.layout, true
	}
	frames, v.queue = v.queue, nil
	v.unacked, v.queued = v.unacked+v.queued, 0
	return layout, frames
}

// Ack returns credit for bytes that were taken and have been dealt with.
func (v *Viewer) Ack(bytes int) error {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if bytes > v.unacked {
		return problem.New(problem.Invalid, "The client returned credit for more bytes than it was sent. Count only binary frames, once each.")
	}
	hadCredit := v.hasRecovered()
	if v.unacked -= bytes; !hadCredit && v.hasRecovered() {
		signal(v.s.wake)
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
	if v.live[pane] {
		v.live[pane] = false
		signal(v.s.wake)
	}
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
	if v.screenOnly {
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
	signal(v.ready)
	signal(s.wake)
}

func (v *Viewer) hasRecovered() bool { return v.queued+v.unacked <= credit/2 }

func (v *Viewer) wants(pane tmuxctl.PaneID) bool {
	live, shown := v.live[pane]
	return shown && !live && v.hasRecovered() && !time.Now().Before(v.restUntil)
}

func (v *Viewer) offerOutput(pane tmuxctl.PaneID, frame []byte) {
	switch {
	case !v.live[pane]:
	case v.queued+v.unacked > credit:
		fallbacks.Inc()
		v.live[pane], v.restUntil = false, time.Now().Add(rest)
		time.AfterFunc(rest, func() { signal(v.s.wake) })
	default:
		outputBytes.Add(float64(len(frame)))
		v.push(frame)
	}
}

func (v *Viewer) offerSnapshot(pane tmuxctl.PaneID, snapshot drawing) {
	if v.wants(pane) {
		frame := snapshot.seenBy(v)
		snapshotBytes.Add(float64(len(frame)))
		v.live[pane] = true
		v.push(frame)
	}
}

func (v *Viewer) push(frame []byte) {
	v.queue, v.queued = append(v.queue, frame), v.queued+len(frame)
	signal(v.ready)
}
