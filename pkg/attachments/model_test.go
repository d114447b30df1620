package attachments_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/qualification/rig"
)

// tally is what an attachment really carried.
type tally struct {
	record  *attachments.Record
	opening attachments.Opening
	in, out int64
	// floor is what the database had been seen to hold. It is all that is owed if the node dies.
	floor entry
	died  bool
}

// model drives one node's book through traffic, ends, outages and deaths.
type model struct {
	*world
	random        *rand.Rand
	node, sweeper node
	all           []*tally
	// mend ends the outage, if there is one.
	mend func()
	// losing is how many more writes will be done and their replies lost.
	losing, lost atomic.Int32
}

const modelLease = 900 * time.Millisecond

func TestCountsAreExactThroughOutages(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for seed := range rig.Rounds(2) {
		m := &model{world: w, random: rand.New(rand.NewPCG(uint64(seed), 0))}
		w.db.Tap(func() rig.Tap {
			return func(isReply bool, b []byte) {
				wrote := bytes.Contains(b, []byte("UPDATE ")) || bytes.Contains(b, []byte("SELECT 1\x00"))
				if isReply && wrote && m.losing.Add(-1) >= 0 {
					m.lost.Add(1)
					w.db.CutLocked()
				}
			}
		})
		m.node, m.sweeper = w.newNode(modelLease), w.newNode(time.Hour)
		for range 400 {
			m.step()
		}
		t.Logf("seed %d: %s", seed, m.settle())
	}
}

func (m *model) step() {
	switch roll := m.random.IntN(100); {
	case roll < 12 || len(m.all) == 0:
		m.open()
	case roll < 70:
		m.carry()
	case roll < 75:
		_ = m.pick().record.End(attachments.Closed)
	case roll < 78:
		m.revoke(m.pick().opening)
	case roll < 80:
		// Swept while it is only cut off, and then fenced.
		if a := m.pick(); !a.died {
			m.expire(a.opening)
			m.exec(`SELECT sweep_attachments(100)`)
			_ = a.record.End(attachments.DatabaseLost)
		}
	case roll < 84:
		m.losing.Store(int32(1 + m.random.IntN(3)))
	case roll < 86:
		m.db.Cut()
	case roll < 88 && m.mend == nil:
		m.mend = m.db.Silence()
	case roll < 94:
		m.heal()
	case roll < 99:
		m.checkBatch()
	default:
		m.kill()
	}
	m.node.Ask()
}

// pick prefers recent attachments, which are more likely to be open.
func (m *model) pick() *tally { return m.all[len(m.all)-1-m.random.IntN(min(len(m.all), 8))] }

func (m *model) open() {
	o := m.newOpening(m.node)
	ctx, cancel := context.WithTimeout(m.t.Context(), modelLease/6)
	defer cancel()
	if r, err := m.node.Open(ctx, o); err == nil {
		m.all = append(m.all, &tally{record: r, opening: o})
	}
}

func (m *model) carry() {
	a, in, out := m.pick(), m.random.IntN(100), m.random.IntN(1<<20)
	if !a.died && a.record.Act(in) == nil {
		a.in += int64(in)
	}
	if !a.died && a.record.Send(out) == nil {
		a.out += int64(out)
	}
}

func (m *model) heal() {
	if m.mend != nil {
		m.mend()
		m.db.Cut()
		m.mend = nil
	}
}

func (m *model) stored() map[uuid.UUID]entry {
	stored := map[uuid.UUID]entry{}
	rows, _ := m.pool.Query(m.t.Context(), `
		SELECT id, bytes_in, bytes_out FROM attachments
		UNION ALL SELECT attachment, (detail -> 'bytes_in')::bigint, (detail -> 'bytes_out')::bigint FROM audit`)
	for rows.Next() {
		var id uuid.UUID
		var e entry
		rig.Check(m.t, rows.Scan(&id, &e.In, &e.Out))
		stored[id] = e
	}
	rig.Check(m.t, rows.Err())
	return stored
}

// checkBatch waits until the database holds exactly what every living node has carried.
func (m *model) checkBatch() {
	m.heal()
	rig.Eventually(m.t, "the counts are stored", func() bool {
		stored, whole := m.stored(), true
		for _, a := range m.all {
			if a.floor = stored[a.record.ID]; a.floor.In > a.in || a.floor.Out > a.out {
				m.t.Fatalf("%v is stored, and only %d and %d were carried", a.floor, a.in, a.out)
			}
			whole = whole && (a.died || a.floor == entry{In: a.in, Out: a.out})
		}
		return whole
	})
}

func (m *model) kill() {
	m.node.die()
	for _, a := range m.all {
		a.died = true
	}
	m.exec(`UPDATE incarnations SET expires_at = now()`)
	m.node = m.newNode(modelLease)
}

func (m *model) settle() string {
	m.heal()
	for _, a := range m.all {
		_ = a.record.End(attachments.Closed)
	}
	rig.Eventually(m.t, "every attachment has ended", func() bool {
		m.node.Ask()
		return m.sweeper.Sweep(m.t.Context()) == nil && m.count("attachments") == 0
	})
	floors := map[*tally]entry{}
	for _, a := range m.all {
		floors[a] = a.floor
	}
	m.checkBatch()
	entries, exact := m.entries(), 0
	for _, a := range m.all {
		got := entries[a.record.ID]
		if len(got) != 1 || got[0].In < floors[a].In || got[0].Out < floors[a].Out {
			m.t.Fatalf("the entries are %v, after %v was stored", got, floors[a])
		}
		if got[0].In == a.in && got[0].Out == a.out {
			exact++
		}
	}
	m.node.die()
	rig.WantEqual(m.t, "some replies were lost", m.lost.Load() > 0, true)
	return fmt.Sprintf("%d attachments, %d replies lost; %d exact, and the rest lost a last batch with their node", len(m.all), m.lost.Load(), exact)
}
