package migrations_test

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestNodesMigrateTogether(t *testing.T) {
	db := rig.NewPostgres(t)
	// As in an upgrade, the version table exists, so creating it cannot stagger them.
	rig.Must(db.Pool().Exec(t.Context(), `
		CREATE TABLE goose_db_version (id serial, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT now());
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, true)`))(t)
	var nodes errgroup.Group
	start := make(chan struct{})
	for range 4 {
		pool := db.Pool()
		rig.Check(t, pool.Ping(t.Context()))
		nodes.Go(func() error {
			<-start
			return migrations.Apply(t.Context(), pool)
		})
	}
	close(start)
	rig.Check(t, nodes.Wait())

	var applied int
	rig.Check(t, db.Pool().QueryRow(t.Context(), `SELECT count(*) FROM goose_db_version WHERE version_id = 1`).Scan(&applied))
	if applied != 1 {
		t.Fatalf("the first migration was applied %d times", applied)
	}
}
