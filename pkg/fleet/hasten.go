package fleet

import (
	"context"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/hop"
)

const (
	// confirmWait is how long another node gets to act, before the reply says that it has yet to.
	confirmWait = 500 * time.Millisecond
	confirmPoll = 5 * time.Millisecond
)

// Hasten tells the nodes that serve revoked attachments to ask now, and returns
// one that has not ended them shortly after, if any. They end without this too.
func (f *Fleet) Hasten(ctx context.Context, revoked attachments.Revoked) (pendingOn string) {
	if len(revoked) == 0 {
		return ""
	}
	return f.awaitHolders(f.Member.Name, func() ([]attachments.Holder, error) { return f.Book.Holders(ctx, revoked) })
}

// awaitHolders wakes the nodes that hold what a change has taken away, and names one that still
// does after confirmWait, if any. The change is stored, so a query that fails only leaves it pending.
func (f *Fleet) awaitHolders(pendingOn string, list func() ([]attachments.Holder, error)) string {
	for start, woken := time.Now(), false; time.Since(start) < confirmWait; time.Sleep(confirmPoll) {
		holders, err := list()
		if err != nil {
			continue
		}
		if len(holders) == 0 {
			return ""
		}
		if !woken {
			for _, holder := range holders {
				f.wake(holder.PeerAddress)
			}
		}
		pendingOn, woken = holders[0].Name, true
	}
	return pendingOn
}

// wake hurries the node at a peer address, and tells when it has tried. If that
// fails, the node's next renewal does the same.
func (f *Fleet) wake(address string) <-chan struct{} {
	tried := make(chan struct{})
	go func() {
		defer close(tried)
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		pass := hop.Pass{Purpose: Wake, From: f.Incarnation.ID()}
		if address == f.Member.PeerAddress {
			f.Answer(ctx, pass)
		} else if conn, err := f.dial(ctx, address, pass, func(*ownership.Socket) error { return nil }); err == nil {
			_, _ = conn.Call(ctx, nil)
		}
	}()
	return tried
}
