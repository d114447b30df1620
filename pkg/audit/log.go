package audit

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	writeTimeout = 5 * time.Second
	// readingLasts is how long one entry stands for a caller's reads of a Machine, which scripts repeat without end.
	readingLasts = 10 * time.Minute
)

// Log lists entries, and writes those for what is done on a Machine, which no transaction can hold.
type Log struct {
	pool    *pgxpool.Pool
	readers sync.Map
}

// NewLog does not touch the database.
func NewLog(pool *pgxpool.Pool) *Log { return &Log{pool: pool} }

// Attempt writes the entry first, so that nothing is done without one, and then notes a failure.
func (l *Log) Attempt(ctx context.Context, by Actor, entry Entry, do func() error) error {
	id, err := l.write(ctx, by, entry)
	if err != nil {
		return err
	}
	if err = do(); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// Without this note the entry still says truly what was asked for.
		_, _ = l.pool.Exec(ctx, `UPDATE audit SET detail = detail || jsonb_build_object('failed', $2::text) WHERE id = $1`, id, problem.From(err).Code)
	}
	return err
}

// Reading records that an actor reads a Machine's panes, unless that was done lately.
func (l *Log) Reading(ctx context.Context, by Actor, machine uuid.UUID) error {
	type reader struct {
		key, machine uuid.UUID
		via, address string
	}
	who := reader{by.Key, machine, by.Via, by.Address}
	if _, recorded := l.readers.Load(who); recorded {
		return nil
	}
	_, err := l.write(ctx, by, Entry{Action: "pane.read", Machine: machine})
	if err == nil {
		l.readers.Store(who, nil)
		time.AfterFunc(readingLasts, func() { l.readers.Delete(who) })
	}
	return err
}

func (l *Log) write(ctx context.Context, by Actor, entry Entry) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return write(ctx, l.pool, by, entry, by.Key != uuid.Nil)
}
