// Package serverdoctor checks a Deployment's chain for an operator. It decides what to ask,
// and which faults only echo an earlier one. The nodes do the looking, unless none runs.
package serverdoctor

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/node"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// askTimeout outlasts a node's own wait for a silent database.
const askTimeout = 12 * time.Second

// The database comes before the server, which is down whenever that is.
var chain = []doctor.Link{
	doctor.Data, doctor.Database, doctor.Server, doctor.Clock, doctor.Peers, doctor.URL, doctor.Tunnel, doctor.SSHD, doctor.Key, doctor.Tmux,
}

// Doctor is what to check.
type Doctor struct {
	Connect func() (api.Client, error)
	// Local is nil for a server on another host.
	Local *Local
	// Without Machines, all are listed, and up to Logins of them examined. 0 is all.
	Machines []string
	Logins   int
}

// Local is a server on this host.
type Local struct {
	DataDir string
	// Config is how it would start.
	Config func() (node.Config, error)
}

// Examine checks every link that it can see.
func (d Doctor) Examine(ctx context.Context) doctor.Report {
	client, err := d.Connect()
	var deployment api.Deployment
	if err == nil {
		deployment, err = ask(ctx, client.Deployment)
	}
	if err != nil {
		return d.examineSilence(ctx, client, err).Along(chain...)
	}

	report := examineNode(ctx, client)
	if report.FirstFault(doctor.Server) == nil && !databaseAway(report) {
		report = append(report, examineAddress(ctx, client, deployment)...)
	}
	if !databaseAway(report) {
		report = append(report, d.examineMachines(ctx, client, report)...)
	}
	return report.Along(chain...)
}

func ask[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return request(ctx)
}

func databaseAway(report doctor.Report) bool {
	fault := report.FirstFault(doctor.Database)
	return fault != nil && fault.Code == problem.TemporarilyUnavailable
}

func examineNode(ctx context.Context, client api.Client) (report doctor.Report) {
	report, err := ask(ctx, client.ExamineNode)
	switch {
	case problem.Is(err, problem.Forbidden):
		for _, link := range []doctor.Link{doctor.Data, doctor.Database, doctor.Clock, doctor.Peers} {
			report = append(report, link.NotChecked("That takes an admin's key for all Machines."))
		}
		return append(report, doctor.Server.OK("%s answers, and accepts the key.", client.URL))
	case problem.Is(err, problem.NotFound):
		return doctor.Report{doctor.Server.Fault("The server is older than this command, and cannot be examined.").Advise("If you have upgraded it, restart it.")}
	case err != nil:
		return doctor.Report{doctor.Server.Failed(err)}
	}
	return report
}

// examineAddress tries the way that browsers and relays take.
func examineAddress(ctx context.Context, client api.Client, deployment api.Deployment) doctor.Report {
	address := doctor.Address{Link: doctor.URL, URL: client.URL, Deployment: deployment.ID, AsBrowser: true}
	if public, err := tunnel.ParseURL(deployment.URL); err == nil {
		address.URL, address.AsBrowser = public, false
	}
	seen := address.Look(ctx)
	if seen.Clock.Status == doctor.Fault || seen.Clock.Status == doctor.Warning {
		return doctor.Report{seen.Clock, seen.Address}
	}
	return doctor.Report{seen.Address}
}

// examineSilence finds out why no node has answered.
func (d Doctor) examineSilence(ctx context.Context, client api.Client, cause error) doctor.Report {
	running := d.Local != nil && embedded.InUse(d.Local.DataDir)
	refusal, refused := errors.AsType[*problem.Problem](cause)
	switch {
	case refused && cmp.Or(refusal.Cause, refusal.Code) == problem.Unauthenticated:
		fault := doctor.Server.Fault("%s answers, but does not accept the API key.", client.URL).
			Advise("Put a valid key in OWLMUX_API_KEY. On the server's host, unset that to use the key in the data directory.")
		fault.Code = problem.Unauthenticated
		return doctor.Report{fault}
	case refused && refusal.Code == problem.Forbidden:
		return doctor.Report{doctor.Server.Failed(cause)}
	case d.Local != nil && !running && !refused:
		return d.Local.examineStopped(ctx, client.URL)
	case client.URL == nil && running:
		if _, err := node.ReadFile(d.Local.DataDir, node.AddressFile); err != nil {
			return doctor.Report{notAnswering(d.Local.DataDir)}
		}
		fallthrough
	case client.URL == nil:
		return doctor.Report{doctor.Server.Failed(cause)}
	case running && !refused:
		return doctor.Report{notAnswering(d.Local.DataDir)}
	}

	seen := doctor.Address{Link: doctor.Server, URL: client.URL}.Look(ctx)
	switch isNode := seen.Address.Code != "" || seen.Address.Status == doctor.OK || seen.Address.Status == doctor.Warning; {
	case isNode && problem.Is(cause, problem.TemporarilyUnavailable):
		// Only the Deployment's own key is checked without the database.
		away := doctor.Database.Failed(cause)
		away.Fix += " With the Deployment's own API key, doctor can say more."
		return doctor.Report{away}
	case isNode:
		return doctor.Report{doctor.Server.Failed(cause)}
	}
	return doctor.Report{seen.Clock, seen.Address}
}

func notAnswering(dataDir string) doctor.Check {
	return doctor.Server.Fault("A process is using %s, but no server answers.", dataDir).
		Advise("If it is starting, or a backup or restore, wait for it. Otherwise it is stuck or suspended, so restart it.")
}

// examineStopped takes the address of the last start, if there was one and no other is given.
func (l Local) examineStopped(ctx context.Context, last *url.URL) doctor.Report {
	config, err := l.Config()
	if err != nil {
		return doctor.Report{doctor.Server.Failed(err)}
	}
	if config.Listen == "" && !config.TLS.On() && last != nil {
		config.Listen = last.Host
	}
	report := node.ExamineStopped(ctx, config)
	switch {
	// A directory that cannot be read may well have a server.
	case report.FirstFault(doctor.Data, doctor.Server) != nil:
		return report
	case report.FirstFault(doctor.Database) != nil:
		return append(report, doctor.Server.NotChecked("It is not running. %s", doctor.First(doctor.Database)))
	}
	return append(report, doctor.Server.Fault("No server is running on %s.", config.DataDir).
		Advise("Start it, with `owlmux-server serve` or `systemctl start owlmux-server`; if it stops at once, its last line says why. "+
			"If you meant another server, give --data or --server, or use sudo for the system's."))
}
