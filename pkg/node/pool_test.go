package node

import (
	"context"
	"testing"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSilentConnectionLeavesThePool(t *testing.T) {
	db := rig.NewPostgres(t)
	pool := rig.Must(connect(t.Context(), db.URL+"&pool_max_conns=1", ownership.Timing{TTL: time.Minute}))(t)
	defer pool.Close()
	ping := func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		return pool.Ping(ctx)
	}
	resume, dialled := db.Silence(), make(chan struct{}, 8)
	db.Tap(func() rig.Tap {
		dialled <- struct{}{}
		return func(bool, []byte) {}
	})
	rig.Eventually(t, "a query is given up, and its cancel request swallowed too", func() bool { return ping(10*time.Millisecond) != nil && len(dialled) > 0 })
	resume()
	// Left to itself, pgx would keep the pool's one place for 15 s.
	rig.Check(t, ping(12*time.Second))
}

func TestSessionsHaveTheSettingsThatLeasesRelyOn(t *testing.T) {
	db := rig.NewPostgres(t)
	rig.Must(db.Pool().Exec(t.Context(), `ALTER DATABASE postgres SET default_transaction_isolation = serializable`))(t)
	pool := rig.Must(connect(t.Context(), db.URL, ownership.Timing{TTL: 6 * time.Second}))(t)
	defer pool.Close()
	// The lease's and the upkeep's connections are made from the same configuration.
	upkeep := rig.Must(newUpkeepPool(t.Context(), pool))(t)
	defer upkeep.Close()
	var settings string
	rig.Check(t, upkeep.QueryRow(t.Context(), `SELECT current_setting('transaction_isolation') || ', ' || current_setting('idle_in_transaction_session_timeout')`).Scan(&settings))
	rig.WantEqual(t, "the settings", settings, "read committed, 3s")
}
