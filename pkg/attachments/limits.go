package attachments

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// Most is the highest that a limit on attachments can be set.
	Most = 10_000

	day         = 24 * 60 * 60
	mostSeconds = 100 * 365 * day
)

// Limits are the Deployment's. Durations are seconds, and 0 turns one off. In a change, what is nil stays as it is.
type Limits struct {
	PerKey         *int64 `json:"per_key,omitempty"`
	PerMachine     *int64 `json:"per_machine,omitempty"`
	IdleTimeout    *int64 `json:"idle_timeout,omitempty"`
	MaxDuration    *int64 `json:"max_duration,omitempty"`
	AuditRetention *int64 `json:"audit_retention,omitempty"`
}

const limitColumns = `per_key, per_machine, idle_timeout, max_duration, audit_retention`

// CheckCount refuses a limit on attachments that is out of range.
func CheckCount(field string, count *int64, least int64) error {
	if count != nil && (*count < least || *count > Most) {
		return problem.New(problem.Invalid, "%s takes %d to %d attachments.", field, least, Most)
	}
	return nil
}

// CheckSeconds refuses a duration that is out of range.
func CheckSeconds(field string, seconds *int64) error {
	if seconds != nil && (*seconds < 0 || *seconds > mostSeconds) {
		return problem.New(problem.Invalid, "%s takes whole seconds, up to 100 years, or 0 for none.", field)
	}
	return nil
}

// Limits returns them all.
func (b *Book) Limits(ctx context.Context) (Limits, error) {
	rows, _ := b.pool.Query(ctx, `SELECT `+limitColumns+` FROM limits`)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[Limits])
}

// SetLimits holds for the next attachment, and its durations also for those that are open.
func (b *Book) SetLimits(ctx context.Context, by audit.Actor, change Limits) (all Limits, err error) {
	if err := cmp.Or(CheckCount("per_key", change.PerKey, 1), CheckCount("per_machine", change.PerMachine, 1),
		CheckSeconds("idle_timeout", change.IdleTimeout), CheckSeconds("max_duration", change.MaxDuration),
		CheckSeconds("audit_retention", change.AuditRetention)); err != nil {
		return all, err
	}
	if kept := change.AuditRetention; kept != nil && 0 < *kept && *kept < day {
		return all, problem.New(problem.Invalid, "The audit is kept for at least a day, which is %d seconds, or with 0 for ever.", day)
	}
	err = audit.Change(ctx, b.pool, by, func(tx pgx.Tx) (entry audit.Entry, err error) {
		rows, _ := tx.Query(ctx, `
			UPDATE limits SET per_key = coalesce($1, per_key), per_machine = coalesce($2, per_machine), idle_timeout = coalesce($3, idle_timeout),
				max_duration = coalesce($4, max_duration), audit_retention = coalesce($5, audit_retention) RETURNING `+limitColumns,
			change.PerKey, change.PerMachine, change.IdleTimeout, change.MaxDuration, change.AuditRetention)
		if all, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Limits]); change != (Limits{}) {
			entry = audit.Entry{Action: "limits.change", Detail: change}
		}
		return entry, err
	})
	return all, err
}
