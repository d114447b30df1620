// Package relaydoctor checks a Machine's end of the chain. It only reads and
// asks: it never logs in, never connects as the Machine, and repairs nothing.
package relaydoctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

var chain = []doctor.Link{doctor.State, doctor.Clock, doctor.Server, doctor.Tunnel, doctor.SSHD, doctor.Key, doctor.Tmux}

// Doctor is what to check. All but Dir and SSHD may be left out.
type Doctor struct {
	Dir string
	// Server and SSHD are for before enrollment. After it, the state says both.
	Server *url.URL
	SSHD   string
	// Only the server knows the rest. The defaults are for this account.
	Account, AuthorizedKeys string
	Tmux                    tmuxhost.Config
	ProxyOnly               bool
}

// Examine checks every link that it can see.
func (d Doctor) Examine(ctx context.Context) (report doctor.Report) {
	state, err := relay.Load(d.Dir)
	if err == nil {
		err = relay.AdoptEnvironment(d.Dir)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return doctor.Report{doctor.State.Fault("This account may not read the state (%v).", err).
			Advise("Run doctor as the relay's account, or as root with --user.")}.Along(chain...)
	case err == nil:
		report = d.examineEnrolled(ctx, state)
	case !errors.Is(err, relay.ErrNotEnrolled):
		return doctor.Report{doctor.State.Failed(err)}.Along(chain...)
	case d.Server == nil:
		fault := doctor.State.Failed(err)
		fault.Fix += " To check this host before enrolling, give doctor --server URL."
		report = doctor.Report{fault, examineSSHD(ctx, d.SSHD)}
	default:
		seen := doctor.Address{Link: doctor.Server, URL: d.Server}.Look(ctx)
		report = doctor.Report{
			doctor.State.OK("No relay is enrolled in %s yet.", d.Dir), seen.Clock, seen.Address,
			doctor.Tunnel.NotChecked("There is none before `owlmux-relay enroll`."), examineSSHD(ctx, d.SSHD),
		}
	}
	return append(report, d.examineAccount(ctx)...).Along(chain...)
}

func (d Doctor) examineEnrolled(ctx context.Context, state relay.State) doctor.Report {
	server, _ := tunnel.ParseURL(state.Server) // Load has checked it
	own := doctor.State.OK("%s holds the relay of the Machine %s.", d.Dir, state.Machine)
	if d.Server != nil && d.Server.String() != server.String() {
		own = doctor.State.Warning("%s is enrolled with %s, so that is checked, and not %s.", d.Dir, server, d.Server).
			Advise("To try another server, name an unused directory with --state.")
	}
	seen := doctor.Address{Link: doctor.Server, URL: server, Deployment: state.Deployment}.Look(ctx)
	var link doctor.Check
	cause := doctor.Report{seen.Clock, seen.Address}.FirstFault()
	switch status, err := relay.ReadStatus(d.Dir); {
	case err != nil:
		link = doctor.Tunnel.Failed(err)
	case status.State == relay.Connected:
		link = doctor.Tunnel.OK("The relay runs as process %d, and has been connected since %s.", status.PID, status.Since.Local().Format(time.DateTime))
		if !seen.Certain {
			seen.Address.Status = doctor.Warning
			seen.Address.Fix = "The relay is connected, so it may have a proxy or a CA that this shell lacks. If not: " + seen.Address.Fix
		}
	case status.State == relay.Disconnected && cause != nil:
		link = doctor.Tunnel.NotChecked("The relay runs, and keeps trying. %s", doctor.First(cause.Link))
	case status.State == relay.Disconnected:
		link = doctor.Tunnel.Failed(errors.New(status.Reason))
		link.Finding = "The relay runs, but is not connected. " + link.Finding
	default:
		link = doctor.Tunnel.Failed(errors.New(status.Reason))
	}
	return doctor.Report{own, seen.Clock, seen.Address, link, examineSSHD(ctx, state.SSHD)}
}

func examineSSHD(ctx context.Context, address string) doctor.Check {
	hostKey, err := relay.GreetSSHD(ctx, address)
	const elsewhere = "If sshd has another address, enroll with --sshd."
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return doctor.SSHD.Fault("sshd does not answer at %s.", address).Advise("Start sshd; on macOS, turn Remote Login on. %s", elsewhere)
	case errors.Unwrap(err) != nil:
		return doctor.SSHD.Fault("What answers at %s is not a usable sshd: %s.", address, doctor.Root(err)).
			Advise("sshd's log has the reason; after many failed logins or runs of doctor, it pauses for a while. %s", elsewhere)
	case err != nil:
		return doctor.SSHD.Failed(err)
	}
	return doctor.SSHD.OK("sshd answers at %s, with the host key %s.", address, ssh.FingerprintSHA256(hostKey))
}

func (d Doctor) examineAccount(ctx context.Context) doctor.Report {
	if d.ProxyOnly {
		const why = "A proxy-only Machine needs none."
		return doctor.Report{doctor.Key.NotChecked(why), doctor.Tmux.NotChecked(why)}
	}
	account, err := findAccount(d.Account)
	if err != nil {
		return doctor.Report{doctor.Key.Failed(fmt.Errorf("%w; give --user the account that the Machine was added with", err))}
	}
	tmux := doctor.Tmux.NotChecked("Only %s sees its own tmux. Run doctor as that account, or `owlmux-server doctor MACHINE`.", account.name)
	if account.isOurs() {
		tmux = examineTmux(ctx, d.Tmux)
	}
	return doctor.Report{d.examineKey(account), tmux}
}
