package workspace

import (
	"context"
	"math"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// allWork is the weight that excludes every other holder of Machine.work.
const allWork = math.MaxInt32

var errQuiescing = problem.New(problem.TemporarilyUnavailable, "The Machine is leaving this node, so nothing was done. Try again.").After(100 * time.Millisecond)

// Quiesce prepares for the link to be cut: it takes no more work, and waits
// until that under way is done or ctx ends. A cut leaves a command's outcome
// unknown, and during an attach it can crash tmux.
func (m *Machine) Quiesce(ctx context.Context) {
	m.quiescing.Store(true)
	if m.work.Acquire(ctx, allWork) != nil {
		return
	}
	m.work.Release(allWork)
	_ = m.inTurn(ctx, func() error {
		m.mu.Lock()
		last := m.lastWritten
		m.mu.Unlock()
		last.flush(ctx)
		return nil
	})
}

// working runs do unless the Machine is quiescing.
func working[T any](m *Machine, do func() (T, error)) (none T, err error) {
	if !m.work.TryAcquire(1) {
		return none, errQuiescing
	}
	defer m.work.Release(1)
	if m.quiescing.Load() {
		return none, errQuiescing
	}
	return do()
}
