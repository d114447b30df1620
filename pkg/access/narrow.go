package access

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/attachments"
)

// narrow ends what a key could do before a change, and cannot after it.
func narrow(ctx context.Context, tx pgx.Tx, before, after Key) (attachments.Revoked, error) {
	was, is := before.caller(), after.caller()
	lost := func(action Action, machine uuid.UUID) bool {
		return was.May(action, On(machine)) && !is.May(action, On(machine))
	}

	var id, machine uuid.UUID
	var kind attachments.Kind
	var links, open []uuid.UUID
	rows, _ := tx.Query(ctx, `
		SELECT id, kind, machine_id FROM tickets WHERE key_id = $1 AND kind = 'link'
		UNION ALL SELECT id, kind, machine_id FROM attachments WHERE key_id = $1 AND kind <> 'link'`, after.ID)
	_, err := pgx.ForEachRow(rows, []any{&id, &kind, &machine}, func() error {
		switch {
		case kind == attachments.Link && lost(Write, machine):
			links = append(links, id)
		case kind == attachments.Tab && (lost(Watch, machine) || lost(Write, machine)), kind == attachments.Proxy && lost(Proxy, machine):
			open = append(open, id)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	guests, err := deleteTickets(ctx, tx, links, attachments.LinkRevoked)
	if err != nil {
		return nil, err
	}
	if after.State == "disabled" {
		return attachments.RevokeKey(ctx, tx, after.ID, attachments.KeyDisabled)
	}
	own, err := attachments.Revoke(ctx, tx, open, attachments.KeyNarrowed)
	return append(guests, own...), err
}

func (k Key) caller() Caller {
	c := Caller{Role: k.Role, Proxy: k.Proxy, AllMachines: k.Machines == nil, Machines: map[uuid.UUID]string{}}
	for _, id := range k.Scope {
		c.Machines[id] = ""
	}
	return c
}
