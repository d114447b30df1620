package attachments_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/qualification/rig"
)

// In each race, two to five of close, revoke, idle, fence and sweep start within a few milliseconds, while bytes flow.
func TestEveryRaceLeavesOneEnd(t *testing.T) {
	t.Parallel()
	const races = 1000
	w := newWorld(t)
	// Ends are counted apart from the audit's own entries.
	w.exec(`CREATE TABLE ends (id uuid);
		CREATE FUNCTION note_end() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO ends VALUES (OLD.id); RETURN NULL; END $$;
		CREATE TRIGGER note_end AFTER DELETE ON attachments FOR EACH ROW EXECUTE FUNCTION note_end()`)
	owner, sweeper := w.newNode(time.Hour), w.newNode(time.Hour)

	type result struct {
		id         uuid.UUID
		sent       int64
		contenders []string
	}
	results := make([]result, races)
	var all errgroup.Group
	all.SetLimit(8)
	for i := range results {
		all.Go(func() error {
			o := w.newOpening(owner)
			r, err := owner.Open(t.Context(), o)
			if err != nil {
				return err
			}
			ways := map[string]func(){
				"closed/client":       func() { _ = r.End(attachments.Closed) },
				"fence/lease_lost":    func() { _ = r.End(ownership.ErrFenced) },
				"revoked/key_revoked": func() { w.revoke(o); owner.Ask() },
				"limit/idle":          func() { w.makeIdle(r); owner.Ask() },
				"node_died/lease_expired": func() {
					w.expire(o)
					if err := sweeper.Sweep(t.Context()); err != nil {
						t.Error(err)
					}
				},
			}
			random := rand.New(rand.NewPCG(1, uint64(i)))
			names := []string{"closed/client", "fence/lease_lost", "revoked/key_revoked", "limit/idle", "node_died/lease_expired"}
			random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			results[i] = result{id: r.ID, contenders: names[:2+random.IntN(4)]}

			var racing, flowing sync.WaitGroup
			flowing.Go(func() {
				for ticks := time.Tick(time.Millisecond); r.Send(7) == nil; <-ticks {
					results[i].sent += 7
				}
			})
			for _, name := range results[i].contenders {
				headStart := time.After(time.Duration(random.IntN(8000)) * time.Microsecond)
				racing.Go(func() { <-headStart; ways[name]() })
			}
			racing.Wait()
			// A node whose lease has ended is fenced, as the sweep takes for granted.
			if slices.Contains(results[i].contenders, "node_died/lease_expired") {
				results[i].contenders = append(results[i].contenders, "fence/lease_lost")
				_ = r.End(ownership.ErrFenced)
			}
			flowing.Wait()
			return nil
		})
	}
	rig.Check(t, all.Wait())
	owner.die()
	rig.Check(t, owner.Flush(t.Context()))
	rig.Check(t, sweeper.Sweep(t.Context()))

	entries, winners := w.entries(), map[string]int{}
	for _, race := range results {
		got := entries[race.id]
		if len(got) != 1 || !slices.Contains(race.contenders, got[0].Why) || got[0].Out != race.sent {
			t.Fatalf("between %s, with %d bytes sent, the entries are %v", strings.Join(race.contenders, ", "), race.sent, got)
		}
		winners[got[0].Why]++
	}
	rig.WantEqual(t, "ends, and attachments that ended", [2]int{w.count("ends"), w.count("(SELECT DISTINCT id FROM ends) e")}, [2]int{races, races})
	rig.WantEqual(t, "rows left", w.count("attachments")+w.count("revocations"), 0)
	t.Log("winners:", winners)
}
