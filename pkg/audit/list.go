package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// MaxPage is the most entries that one listing returns.
	MaxPage   = 1000
	usualPage = 100
	maxFilter = 256
	// pruneBatch keeps each deletion short.
	pruneBatch = 10_000
)

// Logged is a stored entry.
type Logged struct {
	ID      int64           `json:"id"`
	Time    time.Time       `json:"time"`
	Actor   string          `json:"actor"`
	Via     string          `json:"via"`
	Address string          `json:"address"`
	Action  string          `json:"action"`
	Machine string          `json:"machine"`
	Subject string          `json:"subject"`
	Reason  string          `json:"reason"`
	Detail  json.RawMessage `json:"detail"`
}

// Filter chooses entries. What is zero chooses all.
type Filter struct {
	Actor string
	// Action is a whole one, or its topic.
	Action string
	// Machine is an id, or a name that it has or had.
	Machine      string
	Since, Until time.Time
	// Before is the last id of the previous page.
	Before int64
	Limit  int
	// Scope, unless it is nil, keeps to entries about these Machines.
	Scope []uuid.UUID
}

// everCalled is the ids of the Machines that have or had the name @machine, and @id.
const everCalled = `ARRAY(
	SELECT id FROM machines WHERE lower(name) = lower(@machine)
	UNION SELECT machine_id FROM audit WHERE action = 'machine.rename' AND lower(detail ->> 'old_name') = lower(@machine)
	UNION SELECT machine_id FROM audit WHERE action = 'machine.remove' AND lower(machine) = lower(@machine)
	UNION SELECT @id::uuid)`

// List returns a page of entries, newest first.
func (l *Log) List(ctx context.Context, f Filter) ([]Logged, error) {
	if f.Limit < 0 || f.Limit > MaxPage {
		return nil, problem.New(problem.Invalid, "A page of the audit has 1 to %d entries. For more, ask again with before.", MaxPage)
	}
	for _, text := range []*string{&f.Actor, &f.Action, &f.Machine} {
		if *text = strings.TrimSpace(*text); *text != "" && !problem.IsText(*text, maxFilter) {
			return nil, problem.New(problem.Invalid, "A filter takes one line of up to %d characters.", maxFilter)
		}
	}
	// Only the conditions that are asked for go into the query, so that each can use its index.
	conditions, order := []string{"true"}, `id DESC`
	before := `id < @before`
	if !f.Until.IsZero() {
		// By id, all that is newer would be read first. The two orders differ only among entries written at once, or after the clock was set back.
		order = `time DESC, id DESC`
		before = `(time, id) < ((SELECT time FROM audit WHERE id <= @before ORDER BY id DESC LIMIT 1), @before)`
	}
	for condition, wanted := range map[string]bool{
		`lower(actor) = lower(@actor)`:                                                f.Actor != "",
		`action = lower(@action)`:                                                     strings.Contains(f.Action, "."),
		`split_part(action, '.', 1) = lower(@action)`:                                 f.Action != "" && !strings.Contains(f.Action, "."),
		`(lower(machine) = lower(@machine) OR machine_id = ANY (` + everCalled + `))`: f.Machine != "",
		`time >= @since`:            !f.Since.IsZero(),
		`time < @until`:             !f.Until.IsZero(),
		before:                      f.Before != 0,
		`machine_id = ANY (@scope)`: f.Scope != nil,
	} {
		if wanted {
			conditions = append(conditions, condition)
		}
	}
	id, _ := uuid.Parse(f.Machine)
	rows, _ := l.pool.Query(ctx, `SELECT id, time, actor, via, address, action, machine, subject, reason, detail FROM audit
		WHERE `+strings.Join(conditions, " AND ")+` ORDER BY `+order+` LIMIT @limit`, pgx.QueryExecModeDescribeExec, pgx.NamedArgs{
		"actor": f.Actor, "action": f.Action, "machine": f.Machine, "id": id, "since": f.Since, "until": f.Until,
		"before": f.Before, "scope": f.Scope, "limit": cmp.Or(f.Limit, usualPage),
	})
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Logged])
}

// Prune deletes the entries that are older than the Deployment keeps them.
func Prune(ctx context.Context, pool *pgxpool.Pool) error {
	for {
		deleted, err := pool.Exec(ctx, `
			DELETE FROM audit WHERE id IN (SELECT id FROM audit
				WHERE time < (SELECT now() - nullif(audit_retention, 0) * interval '1 s' FROM limits) ORDER BY time LIMIT $1 FOR UPDATE SKIP LOCKED)`, pruneBatch)
		if err != nil || deleted.RowsAffected() < pruneBatch {
			return err
		}
	}
}
