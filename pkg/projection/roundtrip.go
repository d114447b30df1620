package projection

import "time"

// tolerance is how much longer than its usual round trip a link may take before it counts as full.
const tolerance = 60 * time.Millisecond

// roundTrip is what a link takes with nothing queued: a viewer's, or the way to tmux. The
// tunnel's own pings would not do for that one, since they overtake what waits in tmux and sshd.
type roundTrip struct{ usual time.Duration }

// note follows a faster answer at once, and slower ones only if they last.
func (r *roundTrip) note(took time.Duration) {
	if r.usual == 0 || took < r.usual {
		r.usual = max(took, 1)
	} else {
		r.usual += min(took-r.usual, tolerance) / 64
	}
}

func (r *roundTrip) isLate(sent, now time.Time) bool {
	return r.usual > 0 && now.Sub(sent) > r.usual+tolerance
}
