package migrations_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/qualification/rig"
)

// A backup holds what Tables names, and a restore fills those in that order with COPY.
func TestTablesAreTheWholeSchema(t *testing.T) {
	pool := rig.NewPostgres(t).Pool()
	for schema := int64(1); schema <= migrations.Version; schema++ {
		rig.Check(t, migrations.ApplyUpTo(t.Context(), pool, schema))
		listed := migrations.Tables(schema)
		want := func(what string, names []string, query string, args ...any) {
			t.Helper()
			var got []string
			rig.Check(t, pool.QueryRow(t.Context(), `SELECT ARRAY(`+query+` ORDER BY 1)`, args...).Scan(&got))
			rig.WantEqual(t, fmt.Sprint("in schema ", schema, ", ", what), fmt.Sprint(got), fmt.Sprint(slices.Sorted(slices.Values(names))))
		}
		want("the tables", listed, `SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'goose_db_version'`)
		want("references to a later table", nil, `SELECT conname::text FROM pg_constraint
			WHERE array_position($1::text[]::regclass[], confrelid::regclass) > array_position($1::text[]::regclass[], conrelid::regclass)`, listed)
		want("triggers that a restore would fire", nil, `SELECT trigger_name::text FROM information_schema.triggers
			WHERE event_manipulation = 'INSERT' AND event_object_table::text = ANY ($1)`, listed)
		want("columns that COPY refuses", nil, `SELECT attname::text FROM pg_attribute WHERE attgenerated <> ''`)
		want("sequences of no table", nil, `SELECT relname::text FROM pg_class c
			WHERE relkind = 'S' AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND refclassid = 'pg_class'::regclass)`)
	}
}
