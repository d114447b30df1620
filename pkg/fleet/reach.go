package fleet

import (
	"context"
	"net"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

// byNode is a node on its own account, which may do nothing that a caller may.
var byNode access.Caller

var (
	hops = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "owlmux_hops_total", Help: "Hops that this node tried to open to a Machine's owner.",
	}, []string{"result"})
	// Each is there from the start, or Prometheus would miss its first rise.
	hopsOpened, hopsRefused, hopsUnreachable = hops.WithLabelValues("open"), hops.WithLabelValues("refused"), hops.WithLabelValues("unreachable")
)

var errChangingHands = problem.New(problem.TemporarilyUnavailable,
	"The Machine is reconnecting, or moving to another node, so nothing was done. Its sessions are not affected. Try again in a moment.").After(soon)

// hopFailures keeps a dead node's many relays from flooding the log.
var hopFailures = &zerolog.BurstSampler{Burst: 1, Period: time.Second}

// Way leads to a Machine. Either this node owns it, or a hop to its owner is open.
type Way struct {
	Machine uuid.UUID

	Workspace *workspace.Machine
	owned     *owned

	Hop   *hop.Conn
	Owner string
}

func (o *owned) way() Way { return Way{Machine: o.claim.Machine, Workspace: o.workspace, owned: o} }

// Reach finds a Machine by name or id, for a caller that has been authenticated.
// If it fails, nothing was done. An owned Machine's id needs no query.
func (f *Fleet) Reach(ctx context.Context, nameOrID string, caller access.Caller, purpose string) (Way, error) {
	id, _ := uuid.Parse(nameOrID)
	if o := f.find(id); o != nil {
		return o.way(), nil
	}
	machine, err := f.Catalog.Machine(ctx, nameOrID)
	if err != nil {
		return Way{}, err
	}
	way, err := f.reach(ctx, machine, caller, purpose)
	if err == nil || !machine.Online {
		return way, err
	}
	// It may have changed hands since the query, and its old owner left.
	if now, failed := f.Catalog.Machine(ctx, machine.ID.String()); failed == nil && (!now.Online || now.Epoch != machine.Epoch) {
		return f.reach(ctx, now, caller, purpose)
	}
	return way, err
}

func (f *Fleet) reach(ctx context.Context, machine catalog.Machine, caller access.Caller, purpose string) (Way, error) {
	switch {
	case machine.State == catalog.Disabled:
		return Way{}, problem.New(problem.Disabled, "%q is disabled. Its sessions are not affected. An admin can enable it on the page, or with `owlmux-server machines enable`.", machine.Name)
	case machine.State == catalog.Verifying:
		return Way{}, problem.New(problem.Unreachable, "%q has not finished enrolling. Confirm at the relay's prompt, or re-enroll it for a new token.", machine.Name)
	case machine.State != catalog.Active:
		return Way{}, problem.New(problem.Unreachable, "%q is not enrolled yet. Paste its line from Add Machine on it; `owlmux-server machines token` prints a new one.", machine.Name)
	case machine.Moving:
		return Way{}, errChangingHands
	case machine.Online && machine.Incarnation != f.Incarnation.ID():
		return f.hopTo(ctx, machine, caller, purpose)
	case machine.Online:
		if o := f.findClaimed(machine.ID); o != nil {
			return o.way(), nil
		}
		return Way{}, errChangingHands
	case f.Incarnation.Ready() != nil:
		return Way{}, problem.New(problem.Unreachable,
			"%q is offline, and this node is drained, so it takes no relay. Its sessions are not affected. Restart this node, or check that the relay reaches another.", machine.Name)
	}
	return Way{}, problem.New(problem.Unreachable, "%q is offline. Its sessions are not affected. On it, `owlmux-relay status` says why.", machine.Name)
}

func (f *Fleet) hopTo(ctx context.Context, machine catalog.Machine, caller access.Caller, purpose string) (Way, error) {
	if machine.PeerAddress == "" {
		return Way{}, problem.New(problem.OwnerUnreachable,
			"%q is owned by the node %q, which has no peer address, so nothing was done. Start that node with --peer-listen; if it has crashed, its lease ends within %s.",
			machine.Name, machine.Owner, problem.WholeSeconds(machine.Lease)).After(machine.Lease)
	}
	// Past the owner's lease there is a better node to ask.
	ends := time.Now().Add(machine.Lease)
	ctx, cancel := context.WithDeadline(ctx, ends)
	defer cancel()
	pass := hop.Pass{Purpose: purpose, Caller: caller.Within(machine.ID).Encode(), Machine: machine.ID, Epoch: machine.Epoch, From: f.Incarnation.ID(), To: machine.Incarnation}
	// The socket leads toward a Machine, so it is under our lease too.
	conn, err := f.dial(ctx, machine.PeerAddress, pass, f.Incarnation.Adopt)
	if err == nil {
		hopsOpened.Inc()
		return Way{Machine: machine.ID, Hop: conn, Owner: machine.Owner}, nil
	}
	if problem.Is(err, problem.TemporarilyUnavailable) {
		hopsRefused.Inc()
		return Way{}, err
	}
	if fenced := f.Incarnation.Check(); fenced != nil {
		return Way{}, fenced
	}
	hopsUnreachable.Inc()
	log := f.Log.Sample(hopFailures)
	log.Warn().Err(err).Str("node", machine.Owner).Str("address", machine.PeerAddress).Msg("hop failed")
	left := max(time.Until(ends), soon)
	return Way{}, problem.New(problem.OwnerUnreachable,
		"%q is owned by the node %q, which does not answer at %s, so nothing was done. If that node has died, the Machine moves within %s. "+
			"If this lasts, mend the network between the nodes, or fence that node.",
		machine.Name, machine.Owner, machine.PeerAddress, problem.WholeSeconds(left)).After(left)
}

func (f *Fleet) dial(ctx context.Context, address string, pass hop.Pass, adopt func(*ownership.Socket) error) (*hop.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, f.Hops.Patience())
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	tcp, _ := conn.(*net.TCPConn)
	socket, err := ownership.NewSocket(tcp)
	if err == nil {
		err = adopt(socket)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return f.Hops.Open(ctx, socket, pass)
}
