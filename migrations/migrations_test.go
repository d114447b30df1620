package migrations_test

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestNodesMigrateTogether(t *testing.T) {
	db := rig.NewPostgres(t)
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
