package attachments_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestEndsThatWaitForTheDatabaseShareOneRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int64
		config := rig.Must(pgxpool.ParseConfig("host=127.0.0.1 sslmode=disable"))(t)
		config.ConnConfig.DialFunc = func(context.Context, string, string) (net.Conn, error) {
			dials.Add(1)
			return nil, errors.New("the database is away")
		}
		pool := rig.Must(pgxpool.NewWithConfig(t.Context(), config))(t)
		defer pool.Close()
		book := attachments.NewBook(pool, pool, uuid.New(), ownership.Timing{TTL: 15 * time.Second, Margin: 3 * time.Second})
		go book.Keep(t.Context())

		// Each attach that fails leaves an end to store.
		for range 90 {
			time.Sleep(7 * time.Millisecond)
			_, _ = book.Open(t.Context(), attachments.Opening{})
		}
		dials.Store(0)
		time.Sleep(10 * time.Second)
		// The ends and the asking are each tried ten times a second.
		if tries := dials.Load(); tries < 100 || tries > 210 {
			t.Errorf("the database was tried %d times in 10 s", tries)
		}
	})
}
