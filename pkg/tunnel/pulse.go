package tunnel

import (
	"errors"
	"sync/atomic"
	"time"
)

// pingSlots divides the time between pings. Links in one slot share a wake-up, which costs more than a ping.
const pingSlots = 64

// pingFrame is yamux's. Its id is one that no [Link.Answers] reaches.
var pingFrame = []byte{0, 2, 0, 1, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}

var (
	errSilent = errors.New("the link fell silent")
	started   = time.Now()
)

// pulse ends a link that has carried neither a ping nor its answer for silence.
// Only the node pings, which serves both ends. It replaces yamux's keepalive,
// which keeps a goroutine for each link and has each end ping.
type pulse struct {
	silence  time.Duration
	watchdog *time.Timer
	silent   atomic.Bool
}

func newPulse(silence time.Duration, cut func() error) *pulse {
	p := &pulse{silence: silence}
	p.watchdog = time.AfterFunc(silence, func() {
		p.silent.Store(true)
		_ = cut()
	})
	return p
}

// feel takes the result of each read, which never spans two frames, and explains a failure.
func (p *pulse) feel(read []byte, err error) error {
	if err != nil && p.silent.Load() {
		return errSilent
	}
	if len(read) == len(pingFrame) && read[1] == pingFrame[1] {
		p.watchdog.Reset(p.silence)
	}
	return err
}

// beat pings until that fails: twice within each silence, or three times while
// a ping could wait behind a stream's data.
func (p *pulse) beat(streams func() int, send func([]byte) error) {
	now, every := time.Since(started), p.silence/2
	if streams() > 0 {
		every = p.silence / 3
	}
	time.AfterFunc((now+every).Truncate(every/pingSlots)-now, func() {
		if send(pingFrame) == nil {
			p.beat(streams, send)
		}
	})
}
