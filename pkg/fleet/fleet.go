// Package fleet owns the Machines that one incarnation serves, and its dealings
// with other nodes about them: it turns an authenticated relay into a claim and
// a workspace, finds any Machine's owner, and takes things apart in the right
// order. It does not know HTTP or what happens inside a workspace.
package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const (
	// quiesceTimeout leaves most of a second for the relay to reach another node.
	quiesceTimeout = 400 * time.Millisecond
	// soon is when to ask again about a Machine that is changing hands.
	soon = 100 * time.Millisecond
)

// Node is what a process's incarnations all use.
type Node struct {
	Member  ownership.Member
	Ledger  *ownership.Postgres
	Catalog *catalog.Catalog
	Book    *attachments.Book
	Hops    *hop.Endpoint
	OwnSSHD *OwnSSHD
	Log     zerolog.Logger
}

// Fleet ends with its incarnation, and the next one shares no state with it.
type Fleet struct {
	Node
	Incarnation *ownership.Incarnation

	gates  tmuxhost.Gates
	trials target.Trials
	// claims is held from asking for a claim until it is in owned. Machines share
	// a lock by the first byte of their id.
	claims [256]sync.Mutex
	// Relays that come and go by the thousand wait here, and not in the database's pool, where users' requests do.
	arriving, leaving turns

	mu    sync.Mutex
	owned map[uuid.UUID]*owned
}

type owned struct {
	access    catalog.Access
	claim     *ownership.Claim
	link      *tunnel.Link
	workspace *workspace.Machine
	guests    pace
	proxies   proxies
}

// New returns a fleet that owns nothing yet.
func New(node Node, in *ownership.Incarnation) *Fleet {
	return &Fleet{Node: node, Incarnation: in, arriving: newTurns(), leaving: newTurns(), owned: map[uuid.UUID]*owned{}}
}

// Size is the number of Machines owned.
func (f *Fleet) Size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.owned)
}

func (f *Fleet) find(id uuid.UUID) *owned {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.owned[id]
}

// findClaimed is find for a Machine whose claim the database has shown, perhaps before we have heard.
func (f *Fleet) findClaimed(id uuid.UUID) *owned {
	if o := f.find(id); o != nil {
		return o
	}
	defer f.claiming(id)()
	return f.find(id)
}

func (f *Fleet) claiming(id uuid.UUID) (done func()) {
	lock := &f.claims[id[0]]
	lock.Lock()
	return lock.Unlock
}

// LetGo ends every link as a drain does, but all at once. It does not wait for the claims' release.
func (f *Fleet) LetGo() {
	var leaving sync.WaitGroup
	f.mu.Lock()
	for _, o := range f.owned {
		leaving.Go(o.leave)
	}
	f.mu.Unlock()
	leaving.Wait()
}

func (o *owned) leave() {
	o.quiesce()
	o.claim.Bar(attachments.Drained)
}

func (o *owned) quiesce() {
	ctx, cancel := context.WithTimeout(o.claim.Context(), quiesceTimeout)
	defer cancel()
	o.workspace.Quiesce(ctx)
}
