package fleet

import (
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"
)

// paceEvery is how often a caller may open something once its burst is spent.
const paceEvery = time.Second

// pace limits how fast each caller opens things on one Machine. All pass its owner, so it holds across a cluster.
type pace struct {
	mu    sync.Mutex
	rates map[uuid.UUID]*rate.Limiter
}

func (p *pace) allow(caller uuid.UUID, burst int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rates == nil {
		p.rates = map[uuid.UUID]*rate.Limiter{}
	}
	if p.rates[caller] == nil {
		// Links and keys come and go while a claim lasts. One whose burst is whole again is as good as new.
		maps.DeleteFunc(p.rates, func(_ uuid.UUID, its *rate.Limiter) bool { return its.Tokens() >= float64(its.Burst()) })
		p.rates[caller] = rate.NewLimiter(rate.Every(paceEvery), burst)
	}
	return p.rates[caller].Allow()
}
