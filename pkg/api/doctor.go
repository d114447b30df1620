package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/problem"
)

// examineNode answers whatever state the node and its database are in.
func (s *Server) examineNode(ctx context.Context, c call) (any, error) {
	report := s.Examine(ctx)
	away := report.FirstFault(doctor.Database)
	if away != nil && away.Code == problem.TemporarilyUnavailable {
		return append(report, doctor.Server.OK("The node %q runs, and returns to work by itself once the database does.", c.fleet.Member.Name)), nil
	}
	switch _, err := s.taking(); {
	case err == nil:
		report = append(report, doctor.Server.OK("The node %q serves, and holds its lease.", c.fleet.Member.Name))
	case errors.Is(err, ownership.ErrFenced) && !errors.Is(err, ownership.ErrDismissed) && !errors.Is(err, ownership.ErrStopped):
		return append(report, doctor.Server.Fault("The node %q has lost its lease, and has no new one yet.", c.fleet.Member.Name).
			Advise("It returns by itself once the database answers in time. If this lasts, look for a slow disk or a held lock in PostgreSQL.")), nil
	default:
		report = append(report, doctor.Server.Failed(s.explain(err)))
	}
	peers, err := c.fleet.ExaminePeers(ctx)
	if err != nil {
		peers = doctor.Report{doctor.Database.Failed(s.explain(err))}
	}
	return append(report, peers...), nil
}

func examineMachine(ctx context.Context, c call) (any, error) {
	return c.fleet.Examine(ctx, c.machineID)
}

// ExamineNode has the node that answers check its disk, database, lease, clock and peers.
func (c Client) ExamineNode(ctx context.Context) (doctor.Report, error) {
	return request[doctor.Report](ctx, c, http.MethodGet, "doctor", nil)
}

// ExamineMachine has a Machine's owner check its tunnel, sshd, key and tmux.
func (c Client) ExamineMachine(ctx context.Context, machine string) (doctor.Report, error) {
	return request[doctor.Report](ctx, c, http.MethodGet, machinePath(machine)+"/doctor", nil)
}
