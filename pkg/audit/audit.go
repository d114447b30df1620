// Package audit owns the record of who did what, and the transaction in which a
// change and its entry are stored together. It holds metadata only, and does not
// know what the changes mean or who may make them.
package audit

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/problem"
)

// changeLock is PostgreSQL's advisory lock that all changes share. They are rare,
// and taking turns spares them every race and deadlock among themselves.
const changeLock = 0x6f776c6d7578

// Actor is who acts.
type Actor struct {
	Name string `json:"name"`
	// Via names the device or link that stood for the key, if one did.
	Via     string `json:"via,omitempty"`
	Address string `json:"address,omitempty"`
	// Reason is why, in the actor's own words.
	Reason string `json:"reason,omitempty"`
	// Standing is zero for an actor that has no key.
	Standing
}

// Standing is what a caller was identified by. It lapses with any change to the key.
type Standing struct {
	Key      uuid.UUID  `json:"key"`
	Revision int64      `json:"revision"`
	Ticket   *uuid.UUID `json:"ticket,omitempty"`
}

// The actors that have no key. No key may take their names.
var (
	// System is a node, or a command that works on the database itself.
	System = Actor{Name: "system"}
	// Relay holds an enrollment token.
	Relay = Actor{Name: "relay"}
)

// ErrStale refuses a caller whose key changed while its request was under way.
var ErrStale = problem.New(problem.TemporarilyUnavailable, "Your access changed just now, so nothing was done. Try again.").After(50 * time.Millisecond)

// Entry is what was done. None of it may be a secret, or a terminal's content.
type Entry struct {
	// Action is a topic, a dot and a verb, such as "key.revoke".
	Action  string
	Machine uuid.UUID
	// MachineName is needed only for a Machine that is gone by the end of the transaction.
	MachineName string
	// Subject names the key, credential, node or the like that was acted on.
	Subject string
	// Detail is nil, or becomes a JSON object.
	Detail any
}

// Change stores a change and its entry, or neither. do returns the zero Entry if
// there was nothing to change. An error from COMMIT does not mean that it failed.
func Change(ctx context.Context, pool *pgxpool.Pool, by Actor, do func(pgx.Tx) (Entry, error)) error {
	committing := false
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, changeLock); err != nil {
			return err
		}
		if err := by.Check(ctx, tx); err != nil {
			return err
		}
		entry, err := do(tx)
		if err == nil && entry.Action != "" {
			_, err = write(ctx, tx, by, entry, false)
		}
		committing = err == nil
		return err
	})
	if err != nil && committing {
		return problem.New(problem.OperationAmbiguous,
			"The database went away while the change was being stored, so it may or may not have been made. Look before you repeat it.")
	}
	return err
}

type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Check returns [ErrStale] unless the actor still stands.
func (a Actor) Check(ctx context.Context, db querier) error {
	if a.Key == uuid.Nil {
		return nil
	}
	err := db.QueryRow(ctx, `SELECT WHERE stands($1, $2, $3)`, a.Key, a.Revision, a.Ticket).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrStale
	}
	return err
}

// write stores an entry, or with ifStanding returns [ErrStale] for an actor that no longer stands.
func write(ctx context.Context, db querier, by Actor, e Entry, ifStanding bool) (id int64, err error) {
	err = db.QueryRow(ctx, `
		INSERT INTO audit (actor, via, address, reason, action, machine_id, machine, subject, detail)
		SELECT $1, $2, $3, $4, $5, $6, coalesce((SELECT name FROM machines WHERE id = $6), $7), $8, coalesce($9::jsonb, '{}')
		WHERE NOT $10 OR stands($11, $12, $13) RETURNING id`,
		by.Name, by.Via, by.Address, by.Reason, e.Action, uuid.NullUUID{UUID: e.Machine, Valid: e.Machine != uuid.Nil}, e.MachineName, e.Subject, e.Detail,
		ifStanding, by.Key, by.Revision, by.Ticket).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrStale
	}
	return id, err
}
