package migrations_test

import (
	"fmt"
	"testing"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/qualification/rig"
)

// A renewal is the only write of a node that nobody uses, and comes every 2.5 s.
func TestRenewalsTakeNoRoom(t *testing.T) {
	const aDay = 24 * 60 * 60 * 2 / 5
	ctx, pool := t.Context(), rig.NewPostgres(t).Pool()
	rig.Check(t, migrations.Apply(ctx, pool))
	rig.Must(pool.Exec(ctx, fmt.Sprintf(`DO $$
		DECLARE
			holder uuid := gen_random_uuid();
		BEGIN
			SET synchronous_commit = off;
			PERFORM grant_lease(holder, '1 h', gen_random_uuid(), 'node', '', '{}', %d);
			FOR i IN 1..%d LOOP
				ASSERT (renew_lease(holder, '1 h')).outcome = 'serve';
				COMMIT;
			END LOOP;
		END $$`, migrations.Version, rig.Either(aDay/4, 30*aDay))))(t)

	var table, log int64
	var vacuums bool
	rig.Check(t, pool.QueryRow(ctx, `SELECT pg_total_relation_size('incarnations'), sum(size), current_setting('autovacuum')::boolean FROM pg_ls_waldir()`).Scan(&table, &log, &vacuums))
	t.Logf("the table takes %d KiB, and the write-ahead log %d MiB", table>>10, log>>20)
	rig.WantEqual(t, "the table is small, and old transactions get frozen", table <= 256<<10 && vacuums, true)
}
