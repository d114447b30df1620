package faults

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/faults/history"
)

const (
	typeEvery   = 30 * time.Millisecond
	reopenAfter = 50 * time.Millisecond
	// A tab that shows nothing for this long is left open and typing, and another
	// is opened beside it. So an old owner has input for as long as it takes any.
	stalledAfter = 2 * time.Second
	// turn is how long a tab types before one on the Machine's other session takes over.
	turn = 3 * time.Second
	// mostAtOnce bounds one writer's tabs or sends that hang.
	mostAtOnce = 8
)

// writers type numbered tokens through the load balancer, and note what they are told.
type writers struct {
	api api.Client
	// typing ends when no more is to be typed.
	typing     context.Context
	stopTyping context.CancelFunc
	running    sync.WaitGroup
	last       atomic.Int64

	mu    sync.Mutex
	tabs  []*tab
	sends []history.Send
}

func (c *cluster) newWriters() *writers {
	w := &writers{api: c.api}
	w.typing, w.stopTyping = context.WithCancel(context.Background())
	c.t.Cleanup(w.stop)
	return w
}

func (w *writers) next() history.Token { return history.Token(w.last.Add(1)) }

func (w *writers) latest() history.Token { return history.Token(w.last.Load()) }

// stop waits until all that was typed has arrived, been answered or been told of a break.
func (w *writers) stop() {
	w.stopTyping()
	w.running.Wait()
}

// pause reports whether typing goes on after d.
func (w *writers) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-w.typing.Done():
	}
	return w.typing.Err() == nil
}

// spawn runs do in the background, unless all the slots are taken.
func (w *writers) spawn(slots chan struct{}, do func()) bool {
	select {
	case slots <- struct{}{}:
		w.running.Go(func() {
			defer func() { <-slots }()
			do()
		})
		return true
	default:
		return false
	}
}

// keepTyping opens tab after tab on a Machine, on each of its sessions in turn.
func (w *writers) keepTyping(m *machine) {
	w.running.Go(func() {
		slots := make(chan struct{}, mostAtOnce)
		for i, wait := 0, time.Duration(0); w.pause(wait); i, wait = i+1, reopenAfter {
			t, opened := &tab{pane: m.panes[i%len(m.panes)], heard: time.Now()}, time.Now()
			if !w.spawn(slots, func() { t.run(w) }) {
				continue
			}
			w.mu.Lock()
			w.tabs = append(w.tabs, t)
			w.mu.Unlock()
			for t.lively() && (len(m.panes) == 1 || time.Since(opened) < turn) {
				if !w.pause(10 * time.Millisecond) {
					return
				}
			}
		}
	})
}

// keepSending types into a pane by POST, taking over from any tab.
func (w *writers) keepSending(p *pane, every time.Duration) {
	w.running.Go(func() {
		for slots := make(chan struct{}, mostAtOnce); w.pause(every); {
			w.spawn(slots, func() {
				send := history.Send{Pane: p.name, Token: w.next()}
				send.Answer = answer(w.api.Send(context.Background(), p.machine, p.id.String(), []byte(send.Token.String()), true))
				w.mu.Lock()
				defer w.mu.Unlock()
				w.sends = append(w.sends, send)
			})
		}
	})
}

func answer(err error) string {
	if err == nil {
		return history.Done
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return string(refusal.Code)
	}
	return err.Error()
}

// anyTabHangs reports whether a tab has control, and since then has neither shown anything nor heard of a break.
func (w *writers) anyTabHangs(since time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.tabs, func(t *tab) bool { return t.hangs(since) })
}

func (w *writers) record(h *history.History) {
	w.stop()
	h.Sends = w.sends
	for _, t := range w.tabs {
		if len(t.typed) > 0 {
			h.Attachments = append(h.Attachments, history.Attachment{Pane: t.pane.name, Typed: t.typed, Told: t.told})
		}
	}
}
