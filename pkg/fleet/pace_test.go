package fleet

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
)

func TestPaceForgetsOnlyCallersWhoHaveRested(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 5
		var p pace
		busy := uuid.New()
		for range burst {
			p.allow(busy, burst)
		}
		for range 1000 {
			time.Sleep(paceEvery)
			if !p.allow(uuid.New(), burst) || !p.allow(busy, burst) || p.allow(busy, burst) {
				t.Fatal("a new caller should pass, and the busy one once")
			}
		}
		if len(p.rates) > 2 {
			t.Errorf("it remembers %d callers", len(p.rates))
		}
	})
}
