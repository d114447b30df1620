package projection

import (
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// A viewer owes each frame until it returns credit for it. Debts are kept by
// pane, so that a busy one stops before a quiet one has to wait behind it.
const (
	// viewerCredit is what a viewer may owe in all, and paneCredit in one pane's output.
	viewerCredit = 256 << 10
	paneCredit   = 32 << 10
	// maxDebts is how many frames it may owe.
	maxDebts = 1024
	// trifle is a debt that counts as none, however old.
	trifle = 4 << 10
)

type debt struct {
	pane     tmuxctl.PaneID
	bytes    int
	snapshot bool
	since    time.Time
}

// account is what a viewer owes, oldest first.
type account struct {
	debts []debt
	total int
	link  roundTrip
}

func (a *account) lend(d debt) {
	a.total += d.bytes
	a.debts = append(a.debts, d)
}

func (a *account) repay(bytes int, now time.Time) {
	a.total -= bytes
	var newest time.Time
	for bytes > 0 {
		d := &a.debts[0]
		paid := min(bytes, d.bytes)
		if bytes, d.bytes = bytes-paid, d.bytes-paid; d.bytes == 0 {
			newest, a.debts = d.since, a.debts[1:]
		}
	}
	if !newest.IsZero() {
		a.link.note(now.Sub(newest))
	}
}

// isBehind says that more of the pane's output would only wait in a queue.
func (a *account) isBehind(pane tmuxctl.PaneID, now time.Time) bool {
	var owed, late int
	for _, d := range a.debts {
		if d.pane == pane && !d.snapshot {
			owed += d.bytes
			late += choose(a.link.isLate(d.since, now), d.bytes, 0)
		}
	}
	return a.total > viewerCredit || len(a.debts) > maxDebts || owed > paneCredit || late > trifle
}

// hasCaughtUp says that a snapshot of the pane would not wait behind its earlier frames.
func (a *account) hasCaughtUp(pane tmuxctl.PaneID) bool {
	owed := 0
	for _, d := range a.debts {
		owed += choose(d.pane == pane, d.bytes, 0)
	}
	return a.total <= viewerCredit/2 && len(a.debts) <= maxDebts/2 && owed <= trifle
}
