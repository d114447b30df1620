package projection

import (
	"slices"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

// A busy pane's output leaves in batches, since each frame costs every viewer a write and a parse.
const (
	// batchEvery is the longest that output waits.
	batchEvery = 25 * time.Millisecond
	// atOnce is how many frames leave without waiting, after a quiet spell or after a key.
	atOnce = 6
	// largestBatch is where a snapshot becomes less work for viewers than the output.
	largestBatch = 64 << 10
)

// batch is a pane's output that has passed the filter, and waits to be offered.
type batch struct {
	frame []byte
	timer *time.Timer
	// hurried counts the frames that left without waiting; last is when any did.
	hurried int
	last    time.Time
}

// add returns what fill has appended.
func (b *batch) add(id tmuxctl.PaneID, fill func([]byte) []byte) []byte {
	if b.frame == nil {
		b.frame = startFrame(FrameOutput, id, 64)
	}
	before := len(b.frame)
	b.frame = fill(b.frame)
	return b.frame[before:]
}

// expectEcho lets the pane's answer to a key through without delay.
func (p *pane) expectEcho() { p.batch.hurried = 0 }

// release offers the batch now, or sees that it will be.
func (s *Session) release(p *pane, now time.Time) {
	b := &p.batch
	if len(b.frame) <= frameHeader {
		return
	}
	if b.timer == nil && now.Sub(b.last) > batchEvery {
		b.hurried = 0
	}
	switch {
	case b.hurried < atOnce:
		b.hurried++
		s.flush(p)
	case b.timer == nil:
		b.timer = time.AfterFunc(batchEvery, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.flush(p)
		})
	}
}

// flush must come before any other frame of the pane.
func (s *Session) flush(p *pane) {
	b := &p.batch
	if b.timer != nil {
		b.timer.Stop()
	}
	output := &frame{plain: slices.Clip(b.frame)}
	if b.frame, b.timer = nil, nil; len(output.plain) <= frameHeader || p.paused {
		return
	}
	if b.last = time.Now(); len(output.plain) > largestBatch {
		s.invalidate(p)
	}
	for v := range s.viewers {
		v.offerOutput(p.ID, output, b.last)
	}
}

// flushAll gives a tab that is about to be detached the last output.
func (s *Session) flushAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.panes {
		s.flush(p)
	}
	for v := range s.viewers {
		v.deliverWithheld(mostWithheld)
	}
}
