package projection

import (
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// A hidden viewer gets a snapshot once a pane's output has waited for hiddenRest, or has grown past mostWithheld.
	hiddenRest   = 5 * time.Second
	mostWithheld = 256 << 10
)

// withheld is the output that a hidden viewer has yet to see. It is kept in case the
// session ends, after which no snapshot can be taken.
type withheld struct {
	frames []*frame
	bytes  int
	// gap says that the pane has changed by more than the frames.
	gap   bool
	timer *time.Timer
}

// SetHidden says whether nobody can see the viewer.
func (v *Viewer) SetHidden(hidden bool) {
	v.s.mu.Lock()
	defer v.s.mu.Unlock()
	if v.hidden = hidden; !hidden {
		v.deliverWithheld(paneCredit)
		nudge(v.s.wake)
	}
}

// withhold takes nil for a change that no output tells of.
func (v *Viewer) withhold(pane tmuxctl.PaneID, output *frame) {
	w := v.withheld[pane]
	if w == nil {
		w = &withheld{timer: time.AfterFunc(hiddenRest, func() {
			v.s.mu.Lock()
			defer v.s.mu.Unlock()
			v.invalidate(pane)
		})}
		v.withheld[pane] = w
	}
	if w.gap = w.gap || output == nil; w.gap {
		return
	}
	if w.frames, w.bytes = append(w.frames, output), w.bytes+len(output.plain); w.bytes > mostWithheld {
		v.invalidate(pane)
	}
}

func (v *Viewer) dropWithheld(pane tmuxctl.PaneID) {
	if w := v.withheld[pane]; w != nil {
		w.timer.Stop()
		delete(v.withheld, pane)
	}
}

// deliverWithheld sends each pane's frames, or leaves it to a snapshot if they are more than so many bytes or there is no credit.
func (v *Viewer) deliverWithheld(most int) {
	for pane, w := range v.withheld {
		fits := v.live[pane] && w.bytes <= most && v.owed.total <= viewerCredit
		if fits {
			for _, output := range w.frames {
				outputBytes.Add(v.push(output, debt{pane: pane, since: time.Now()}))
			}
		}
		if v.dropWithheld(pane); w.gap || !fits {
			v.invalidate(pane)
		}
	}
}
