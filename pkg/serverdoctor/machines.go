package serverdoctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/problem"
)

const machinesAtOnce = 16

// examineMachines is told of the faults so far, whose echoes it leaves out.
func (d Doctor) examineMachines(ctx context.Context, client api.Client, earlier doctor.Report) (report doctor.Report) {
	machines, err := ask(ctx, client.Machines)
	switch {
	case err != nil && earlier.FirstFault() != nil:
		return nil
	case err != nil:
		return doctor.Report{doctor.Server.Failed(err)}
	case len(d.Machines) > 0:
		machines, report = d.named(machines)
	case len(machines) == 0:
		return doctor.Report{doctor.Tunnel.NotChecked("There are no Machines yet. `owlmux-server machines add` adds one.")}
	}

	var online []catalog.Machine
	for _, m := range machines {
		if m.Online && m.State == catalog.Active {
			online = append(online, m)
		} else {
			report = append(report, about(m, d.whyOffline(m, earlier))...)
		}
	}
	var unasked []catalog.Machine
	if len(d.Machines) == 0 && d.Logins > 0 && len(online) > d.Logins {
		online, unasked = online[:d.Logins], online[d.Logins:]
	}
	found := make([]doctor.Report, len(online))
	var asking errgroup.Group
	asking.SetLimit(machinesAtOnce)
	for i, m := range online {
		asking.Go(func() error {
			found[i] = about(m, examineMachine(ctx, client, m, earlier)...)
			return nil
		})
	}
	_ = asking.Wait()
	connected := doctor.Tunnel.OK("The relay is connected.")
	spared := doctor.SSHD.NotChecked("Each takes a login. Name those that you want, or raise --logins.")
	report = slices.Concat(report, slices.Concat(found...))
	for _, m := range unasked {
		report = append(report, about(m, connected, spared)...)
	}
	return report
}

// named finds each Machine by its id, or its name in any case. It does not repeat what may be a pasted secret.
func (d Doctor) named(all []catalog.Machine) (machines []catalog.Machine, unknown doctor.Report) {
	for _, name := range d.Machines {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(all, func(m catalog.Machine) bool {
			return strings.EqualFold(m.Name, name) || strings.EqualFold(m.ID.String(), name)
		})
		switch {
		case i < 0 && access.HoldsSecret(name):
			unknown = append(unknown, doctor.Tunnel.Fault("One of the names is a secret, and no Machine.").Advise("A key goes in OWLMUX_API_KEY."))
		case i < 0:
			unknown = append(unknown, doctor.Tunnel.Failed(problem.NoMachine(name)))
		case !slices.Contains(machines, all[i]):
			machines = append(machines, all[i])
		}
	}
	return machines, unknown
}

func about(m catalog.Machine, checks ...doctor.Check) doctor.Report {
	for i := range checks {
		checks[i].Machines = []string{m.Name}
	}
	return checks
}

// whyOffline takes what an admin has chosen for a fault only in a Machine that was asked about.
func (d Doctor) whyOffline(m catalog.Machine, earlier doctor.Report) doctor.Check {
	chosen := doctor.Tunnel.Warning
	if len(d.Machines) > 0 {
		chosen = doctor.Tunnel.Fault
	}
	switch cause := earlier.FirstFault(doctor.Server, doctor.URL); {
	case m.State == catalog.Disabled:
		return chosen("It is disabled.").Advise("To let it back in, run `owlmux-server machines enable NAME`.")
	case m.State != catalog.Active:
		return chosen("It has not finished enrolling.").Advise("Paste its line from Add Machine on it. `owlmux-server machines token NAME` prints a new one.")
	case cause != nil:
		return doctor.Tunnel.NotChecked("The relay is not connected. %s", doctor.First(cause.Link))
	}
	return doctor.Tunnel.Fault("The relay is not connected.").Advise("Check that the Machine is on. There, `owlmux-relay doctor` says why.")
}

func examineMachine(ctx context.Context, client api.Client, m catalog.Machine, earlier doctor.Report) doctor.Report {
	report, err := client.ExamineMachine(ctx, m.ID.String())
	_, explained := errors.AsType[*problem.Problem](err)
	switch cause := earlier.FirstFault(doctor.Server, doctor.Peers); {
	case err == nil:
		return report
	case cause != nil && (cause.Link == doctor.Server || problem.Is(err, problem.OwnerUnreachable)):
		return doctor.Report{doctor.Tunnel.NotChecked("It is on the node %q. %s", m.Owner, doctor.First(cause.Link))}
	case problem.Is(err, problem.OwnerUnreachable):
		return doctor.Report{doctor.Peers.Failed(err)}
	case explained:
		return doctor.Report{doctor.Tunnel.Failed(err)}
	}
	return doctor.Report{doctor.Server.Failed(err)}
}
