package attachments

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Counts are an attachment's totals so far.
type Counts struct {
	// Acts are what a person did, and keep the attachment from being idle.
	Acts, In, Out int64
}

// Record is one attachment at the node that serves it. Whatever it carries must
// pass [Record.Act] or [Record.Send] first, so nothing follows its end and its counts are whole.
type Record struct {
	ID uuid.UUID

	book   *Book
	ctx    context.Context
	cancel context.CancelCauseFunc
	began  time.Time
	// unconfirmed ends the attachment unless the database keeps saying that it may go on.
	unconfirmed *time.Timer

	mu          sync.Mutex
	counts      Counts
	lasted      time.Duration
	sessionName string

	// stored belongs to the book's goroutine.
	stored Counts
}

// Context ends with the attachment, and says why.
func (r *Record) Context() context.Context { return r.ctx }

// Act counts something that a person did, with the bytes that it brings. It fails once the attachment has ended.
func (r *Record) Act(bytes int) error { return r.add(Counts{Acts: 1, In: int64(bytes)}) }

// Send counts bytes for the client. It fails once the attachment has ended.
func (r *Record) Send(bytes int) error { return r.add(Counts{Out: int64(bytes)}) }

func (r *Record) add(more Counts) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	r.counts = Counts{r.counts.Acts + more.Acts, r.counts.In + more.In, r.counts.Out + more.Out}
	return nil
}

func (r *Record) read() (Counts, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts, r.lasted
}

// NameSession notes what the session is called now, since its id will mean little to a reader of the audit.
func (r *Record) NameSession(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessionName = name
}

// SessionName is empty until [Record.NameSession].
func (r *Record) SessionName() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return problem.Label(r.sessionName)
}

// End ends the attachment, and never its session. The first cause stands, and is
// returned. The book stores the end, however long the database takes to return.
func (r *Record) End(cause error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() == nil {
		r.cancel(cause)
		r.lasted = time.Since(r.began)
		r.book.noteEnd(r)
	}
	return context.Cause(r.ctx)
}
