package attachments

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Kind is what an attachment carries, and for whom.
type Kind string

// The kinds.
const (
	Tab   Kind = "tab"
	Link  Kind = "link"
	Proxy Kind = "proxy"
)

// ErrUnowned refuses an attachment to a Machine whose claim is not, or no longer, the opener's.
var ErrUnowned = problem.New(problem.TemporarilyUnavailable,
	"Access to the Machine has just changed, or it is moving to another node. Its sessions are not affected. Try again in a moment.").After(100 * time.Millisecond)

// Book is one node's part of the record. It outlives incarnations, since the ends
// that a fence brings can be stored only once the database is back.
type Book struct {
	// upkeep is apart from pool, so that no load on the node can delay a revocation.
	pool, upkeep *pgxpool.Pool
	node         uuid.UUID
	timing       ownership.Timing

	asked, ended chan struct{}

	mu sync.Mutex
	// records holds every attachment that the database may have, from before it is opened until its end is stored.
	records map[uuid.UUID]*Record
	ends    []*Record
}

// NewBook returns a book that does nothing until [Book.Keep] runs.
func NewBook(pool, upkeep *pgxpool.Pool, node uuid.UUID, timing ownership.Timing) *Book {
	return &Book{
		pool: pool, upkeep: upkeep, node: node, timing: timing,
		asked: make(chan struct{}, 1), ended: make(chan struct{}, 1), records: map[uuid.UUID]*Record{},
	}
}

// Opening asks for an attachment, for a caller that was found to be allowed it.
type Opening struct {
	Kind Kind
	By   audit.Actor
	// Machine is held by Incarnation, under Epoch.
	Machine, Incarnation uuid.UUID
	Epoch                int64
	Session              string
}

// Open admits an attachment, unless a limit is met or access has changed since
// it was decided. The caller must end the record.
func (b *Book) Open(ctx context.Context, o Opening) (*Record, error) {
	// It is listed first, so that no revocation can find the row and miss the record.
	r := b.list(uuid.New())
	var outcome string
	var allowed int
	err := b.pool.QueryRow(ctx, `SELECT * FROM open_attachment($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		r.ID, o.Kind, o.Incarnation, o.By.Key, o.By.Revision, o.By.Ticket, o.By.Name, o.By.Via, o.By.Address, o.Machine, o.Epoch, o.Session,
	).Scan(&outcome, &allowed)
	if err != nil {
		_ = r.End(DatabaseLost) // it may have been stored all the same
		return nil, err
	}
	if outcome == "opened" {
		return r, nil
	}
	b.forget(r)
	full := func(format string) error {
		return problem.New(problem.LimitReached, format+" Close one, or ask an admin to end one or raise the limit.", allowed)
	}
	switch outcome {
	case "stale":
		return nil, audit.ErrStale
	case "key":
		return nil, full("Your key has as many attachments open as it may, which is %d.")
	case "machine":
		return nil, full("This Machine has as many attachments open as it may, which is %d.")
	case "links":
		return nil, full("This Machine has as many people watching by link as it may, which is %d.")
	}
	return nil, ErrUnowned
}

func (b *Book) list(id uuid.UUID) *Record {
	r := &Record{ID: id, book: b, began: time.Now()}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	b.mu.Lock()
	defer b.mu.Unlock()
	r.unconfirmed = time.AfterFunc(b.trust(), func() { _ = r.End(DatabaseLost) })
	b.records[id] = r
	return r
}

func (b *Book) forget(records ...*Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range records {
		r.unconfirmed.Stop()
		delete(b.records, r.ID)
	}
}

func (b *Book) noteEnd(r *Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ends = append(b.ends, r)
	nudge(b.ended)
}

// Ask makes the book ask for revocations now. That happens regularly anyway.
func (b *Book) Ask() { nudge(b.asked) }

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// trust is how long the database's word holds. It is under the lease, so that a
// revocation takes effect within that even at a node that can renew and nothing else.
func (b *Book) trust() time.Duration { return b.timing.TTL - b.timing.Margin/2 }
