package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
)

// maxEntries bounds what one command holds in memory.
const maxEntries = 1_000_000

type auditCommand struct {
	Actor   string `apart:"" placeholder:"NAME" help:"Only what this key did."`
	Action  string `apart:"" help:"Only this action, such as key.revoke, or this topic, such as key."`
	Machine string `apart:"" placeholder:"NAME" help:"Only this Machine, by any name that it has had."`
	Since   moment `apart:"" placeholder:"TIME" help:"From this time or date, or this long ago, such as 7d."`
	Until   moment `apart:"" placeholder:"TIME" help:"Before this time."`
	Before  int64  `apart:"" placeholder:"ID" help:"Go on after the entry with this id."`
	Limit   int    `apart:"" default:"100" help:"How many entries, up to 1000000."`
	connection
	output
}

func (auditCommand) Help() string {
	return `Examples:

  owlmux-server audit --actor alice --since 7d
  owlmux-server audit --machine buildbox --action attachment --limit 5000 --json`
}

func (c auditCommand) Run(ctx context.Context, client api.Client) error {
	if c.Limit < 1 || c.Limit > maxEntries {
		return errors.New("--limit takes 1 to 1000000; for more, go on with --before")
	}
	filter := audit.Filter{Actor: c.Actor, Action: c.Action, Machine: c.Machine, Since: c.Since.Time, Until: c.Until.Time, Before: c.Before}
	// One more than is wanted tells whether there are older ones.
	entries := []audit.Logged{}
	for len(entries) <= c.Limit {
		filter.Limit = min(c.Limit+1-len(entries), audit.MaxPage)
		page, err := client.Audit(ctx, filter)
		if err != nil {
			return err
		}
		if entries = append(entries, page...); len(page) < filter.Limit {
			break
		}
		filter.Before = page[len(page)-1].ID
	}
	if len(entries) > c.Limit {
		entries = entries[:c.Limit]
		if !c.JSON {
			defer fmt.Fprintf(os.Stderr, "There are older entries. Go on with --before %d, or raise --limit.\n", entries[c.Limit-1].ID)
		}
	}
	return printList(c.output, entries, "TIME\tWHO\tACTION\tMACHINE\tSUBJECT\tREASON\tDETAIL", func(e audit.Logged) []any {
		return []any{local(&e.Time), who(e.Actor, e.Via), e.Action, cmp.Or(e.Machine, "-"), cmp.Or(e.Subject, "-"), cmp.Or(e.Reason, "-"), string(e.Detail)}
	})
}

func who(actor, via string) string {
	if via == "" {
		return actor
	}
	return actor + " (" + via + ")"
}
