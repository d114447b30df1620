package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
)

// examineTimeout covers a wait for the host's turn, and a login.
const examineTimeout = 30 * time.Second

// Examine follows a Machine that this node owns from its tunnel to tmux, as far as the first fault.
// It logs in anew, since a login that is kept warm would hide that the next one fails.
func (f *Fleet) Examine(ctx context.Context, machine uuid.UUID) (doctor.Report, error) {
	o := f.find(machine)
	if o == nil {
		return nil, errChangingHands
	}
	login, err := f.login(o.access, o.access.Key)
	if err != nil {
		return nil, err
	}
	if !o.link.Answers(f.Hops.Patience()) {
		return doctor.Report{doctor.Tunnel.Fault("The relay was connected, but has fallen silent.").
			Advise("Check that the Machine is awake and on the network, then run `owlmux-relay doctor` on it.")}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, examineTimeout)
	defer cancel()
	account, err := f.trials.Visit(ctx, login, o.link.Dial)
	report := judgeLogin(o, err)
	if err != nil {
		return report, nil
	}
	found, err := tmuxhost.Describe(ctx, account.Run, tmuxOf(o.access))
	if err != nil {
		return append(report, doctor.Tmux.Failed(problem.From(err))), nil
	}
	return append(report, doctor.Tmux.OK("%s", found)), nil
}

func judgeLogin(o *owned, err error) doctor.Report {
	tunnel := doctor.Tunnel.OK("The relay is connected.")
	sshd := doctor.SSHD.OK("sshd answers, with the host key that was pinned at enrollment.")
	switch {
	case err == nil:
		return doctor.Report{tunnel, sshd, doctor.Key.OK("A new login as %q works.", o.access.User)}
	case errors.Is(err, problem.ErrLinkLost):
		return doctor.Report{doctor.Tunnel.Failed(err)}
	case problem.Is(err, problem.ProxyOnly):
		const why = "It is proxy-only, so the server has no login there."
		return doctor.Report{tunnel, sshd, doctor.Key.NotChecked(why), doctor.Tmux.NotChecked(why)}
	case problem.Is(err, problem.RateLimited), errors.Is(err, problem.ErrBusy):
		return doctor.Report{tunnel, doctor.SSHD.Warning("Other logins on its host have just failed, and one more could make sshd shut out all of them, so none was tried.").
			Advise("Fix those Machines, or run doctor for this one alone.")}
	case problem.Is(err, problem.SSHDenied):
		key := doctor.Key.Failed(err)
		if strings.Contains(key.Fix, "authorized_keys") {
			key.Fix += fmt.Sprintf(" `owlmux-server credentials show %s` prints the line, and `owlmux-relay doctor` on the Machine checks the file's permissions.",
				shellword.Quote(o.access.Credential))
		}
		return doctor.Report{tunnel, sshd, key}
	}
	return doctor.Report{tunnel, doctor.SSHD.Failed(problem.From(err))}
}

// ExaminePeers opens a hop to every other node that holds a lease.
func (f *Fleet) ExaminePeers(ctx context.Context) (report doctor.Report, err error) {
	nodes, err := f.Ledger.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	leases, err := f.Ledger.Leases(ctx)
	if err != nil {
		return nil, err
	}
	var others []ownership.Node
	for _, node := range nodes {
		if _, leased := leases[node.ID]; leased && node.ID != f.Member.ID && node.State != "fenced" {
			others = append(others, node)
		} else if node.State == "expired" && node.ID != f.Member.ID {
			report = append(report, doctor.Peers.Warning("The node %q has stopped renewing its lease.", node.Name).
				Advise("Run `owlmux-server doctor` on its host. If it is gone for good, this passes after a day."))
		}
	}
	checks := make(doctor.Report, len(others))
	var dialling sync.WaitGroup
	for i, node := range others {
		dialling.Go(func() { checks[i] = f.examinePeer(ctx, node, leases[node.ID]) })
	}
	if dialling.Wait(); len(checks)+len(report) == 0 {
		return doctor.Report{doctor.Peers.OK("This is the only node.")}, nil
	}
	return slices.Concat(checks, report), nil
}

func (f *Fleet) examinePeer(ctx context.Context, node ownership.Node, incarnation uuid.UUID) doctor.Check {
	if node.PeerAddress == "" {
		return doctor.Peers.Fault("The node %q has no peer address, so its Machines cannot be reached through this one.", node.Name).
			Advise("Start it with --peer-listen. If it has crashed, this passes when its lease ends.")
	}
	// The pass names no Machine, so that very incarnation refuses it in one way, and anyone else in another.
	pass := hop.Pass{Purpose: Probe, From: f.Incarnation.ID(), To: incarnation}
	_, err := f.dial(ctx, node.PeerAddress, pass, func(*ownership.Socket) error { return nil })
	if problem.Is(err, errChangingHands.Code) {
		return doctor.Peers.OK("The node %q answers at %s.", node.Name, node.PeerAddress)
	}
	return doctor.Peers.Fault("The node %q holds a lease, but this node cannot reach it at %s: %s.", node.Name, node.PeerAddress, doctor.Root(err)).
		Advise("Open that port between the nodes, or correct that node's --peer-advertise. If it has died, this passes when its lease ends.")
}
