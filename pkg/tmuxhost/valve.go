package tmuxhost

import (
	"context"
	"fmt"
	"time"
)

// sshd takes 2 MiB from a control client before it lets a slow link hold it back. That is eight seconds
// at 2 Mbit/s, all ahead of the answer to Ctrl-C. So on such a link a valve passes on only what the link
// can carry, and a flood waits in tmux, which drops it when the pane is paused.
const (
	// sampleBytes is sent to time the link. One that takes less than fastSample longer for it needs no valve.
	sampleBytes = 24 << 10
	fastSample  = 6 * time.Millisecond
	sampleLasts = 10 * time.Minute

	// A valve passes some blocks in each turn: never fewer than leastBlocks, whatever disturbed the sample.
	valveTurn   = 25 * time.Millisecond
	valveBlock  = 512
	leastBlocks = 4
)

// valveScript copies until its input ends, or anything fails. dd writes each read at once, so only a full turn waits.
// It has a subshell of its own, since a shell that cannot fork exits. The loader's warnings can come before dd's count.
const valveScript = `(while sleep %.3f >/dev/null 2>&1 3>&- & said=.$(LC_ALL=C dd bs=%d count=%d 2>&1 >&3) && ` +
	`[ "${said#*[!0-9]0+0 records in}" = "$said" ]; do wait $!; done 3>&1); `

// carrier passes on a control client's output. The first cat takes over from the valve, and needs no fork for that.
// tmux never drops a control client whose output it cannot flush, and stops reading the panes on its account:
// a cut link would freeze the user's programs for good. The second cat drains what the first no longer can.
func carrier(valve string) string { return "{ ( " + valve + "exec cat ); cat >/dev/null; }" }

// valve is the start of the script that carries a control client's output: empty on a fast link.
type valve struct {
	script string
	chosen time.Time
}

func valveFor(sampleTook time.Duration) string {
	if sampleTook < fastSample {
		return ""
	}
	blocks := int(sampleBytes / valveBlock * valveTurn / sampleTook)
	return fmt.Sprintf(valveScript, valveTurn.Seconds(), valveBlock, max(blocks+1, leastBlocks))
}

func (h *Host) chooseValve(ctx context.Context) (string, error) {
	h.mu.Lock()
	known := h.valve
	h.mu.Unlock()
	if time.Since(known.chosen) < sampleLasts {
		return known.script, nil
	}
	took, err := h.timeSample(ctx)
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.valve = valve{valveFor(took), time.Now()}
	return h.valve.script, nil
}

// timeSample returns at most what the sample adds to a round trip. The first may also have waited for a shell.
func (h *Host) timeSample(ctx context.Context) (time.Duration, error) {
	var took [3]time.Duration
	for i, bytes := range [...]int{sampleBytes, 0, sampleBytes} {
		start := time.Now()
		if _, err := h.runShell(ctx, fmt.Sprintf("printf %%%ds ''", bytes)); err != nil {
			return 0, err
		}
		if took[i] = time.Since(start); took[0]-took[1] < fastSample {
			return took[0] - took[1], nil
		}
	}
	return min(took[0], took[2]) - took[1], nil
}
