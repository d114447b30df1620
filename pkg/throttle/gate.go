package throttle

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// FailureBurst is how often a client may fail at once. After that it may fail once a second.
	FailureBurst = 30
	// maxSources bounds the table. Forgetting a client gives it no more queries, which all clients share.
	maxSources = 16 << 10
	retryAfter = 5 * time.Second

	// QueryBurst and QueriesPerSecond are how many wrong credentials, from all clients, reach the database.
	QueryBurst       = 100
	QueriesPerSecond = 10
)

// Entrance is a way in, as the metrics name it.
type Entrance string

// The entrances.
const (
	HTTP       Entrance = "http"
	Hello      Entrance = "hello"
	Tunnel     Entrance = "tunnel"
	Enrollment Entrance = "enrollment"
	Peer       Entrance = "peer"
)

// Attempt is a client's try to authenticate.
type Attempt struct {
	Entrance Entrance
	From     netip.Addr
}

// Gate counts a node's failed authentications.
type Gate struct {
	log zerolog.Logger
	// queries is drawn on by lookups that fail. Those under way may yet.
	queries  *rate.Limiter
	underWay atomic.Int64

	mu       sync.Mutex
	failures map[netip.Prefix]*rate.Limiter
}

// Sparing is log for lines that a stranger can cause. It writes five a minute.
func Sparing(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
}

// NewGate logs the addresses that it limits, sparingly.
func NewGate(log zerolog.Logger) *Gate {
	return &Gate{log: Sparing(log), queries: rate.NewLimiter(QueriesPerSecond, QueryBurst), failures: map[netip.Prefix]*rate.Limiter{}}
}

// Check authenticates by lookUp, which may query the database, and settles the
// attempt. While the client, or all clients together, fail too often,
// only a credential that screen finds on the roll is looked up. Both refuse
// with [problem.Unauthenticated]; any other error counts against nobody.
func Check[T any](ctx context.Context, g *Gate, a Attempt, roll *Roll[T], screen func(T) error, lookUp func() error) error {
	if !g.reserveQuery(a) {
		if err := roll.screen(ctx, screen); err != nil {
			return g.Settle(ctx, a, err)
		}
		// In a crowd, the wait for the database can be long.
		Admit(ctx)
	} else {
		defer g.underWay.Add(-1)
	}
	err := lookUp()
	if problem.Is(err, problem.Unauthenticated) {
		failedQueries.Inc()
		g.queries.Allow()
	}
	return g.Settle(ctx, a, err)
}

func (g *Gate) reserveQuery(a Attempt) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if own := g.failures[sourceOf(a.From)]; own != nil && own.Tokens() < 1 || float64(g.underWay.Load()+1) > g.queries.Tokens() {
		return false
	}
	g.underWay.Add(1)
	return true
}

// Settle takes an attempt's result, and returns what to answer. Success admits ctx's connection.
// [problem.Unauthenticated] counts against the client; past its limit, the answer still says what was wrong.
func (g *Gate) Settle(ctx context.Context, a Attempt, err error) error {
	if err == nil {
		Admit(ctx)
	}
	if !problem.Is(err, problem.Unauthenticated) {
		return err
	}
	if g.draw(sourceOf(a.From)) {
		failures.WithLabelValues(string(a.Entrance), string(problem.Unauthenticated)).Inc()
		return err
	}
	failures.WithLabelValues(string(a.Entrance), string(problem.RateLimited)).Inc()
	g.log.Warn().Stringer("address", a.From).Str("entrance", string(a.Entrance)).Msg("too many failed authentications")
	limited := problem.New(problem.RateLimited, "%s Authentication from %s has failed too often, but a valid credential still works at once.",
		problem.From(err).Message, a.From).After(retryAfter)
	limited.Cause = problem.Unauthenticated
	return limited
}

func (g *Gate) draw(source netip.Prefix) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := g.failures[source]
	if own == nil {
		for other := range g.failures {
			if len(g.failures) < maxSources {
				break
			}
			delete(g.failures, other)
		}
		own = rate.NewLimiter(1, FailureBurst)
		g.failures[source] = own
	}
	return own.Allow()
}
