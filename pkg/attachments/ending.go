package attachments

import (
	"errors"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Ending is why an attachment ended. The database has the same closed list, and
// refuses any other. As an error, it explains itself.
type Ending struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

var explanations = map[Ending]*problem.Problem{}

func ending(reason, detail string, p *problem.Problem) Ending {
	explanations[Ending{reason, detail}] = p
	return Ending{reason, detail}
}

func revoked(detail, message string) Ending {
	return ending("revoked", detail, problem.New(problem.Revoked, "%s The session is not affected.", message))
}

func limit(detail, message string) Ending {
	return ending("limit", detail, problem.New(problem.LimitReached, "%s The session is still running. Reattach when you want it.", message))
}

// The endings that somebody, or a deadline, decides on.
var (
	KeyRevoked      = revoked("key_revoked", "Your key was revoked. Ask an admin for another.")
	KeyReplaced     = revoked("key_replaced", "Your key was replaced. Sign in with the new one.")
	KeyDisabled     = revoked("key_disabled", "Your key was disabled. Ask an admin to enable it.")
	KeyNarrowed     = revoked("key_narrowed", "Your key may do less than it could. Reattach to go on with what is left, or ask an admin.")
	KeyExpired      = revoked("key_expired", "Your key has expired. Ask an admin to extend it.")
	DeviceSignedOut = revoked("device_signed_out", "This device was signed out. Sign in again.")
	DeviceExpired   = revoked("device_expired", "This device's login has expired. Sign in again.")
	LinkRevoked     = revoked("link_revoked", "This link was revoked. Ask for a new one.")
	LinkExpired     = revoked("link_expired", "This link has expired. Ask for a new one.")
	EndedByHand     = revoked("ended_by_hand", "This attachment was ended from the list of those that are open. The audit says by whom.")

	MachineDisabled = ending("revoked", "machine_disabled",
		problem.New(problem.Unreachable, "This Machine was disabled. Its sessions are not affected. An admin can enable it again."))
	MachineReenrolled = ending("revoked", "machine_reenrolled",
		problem.New(problem.Unreachable, "This Machine is being enrolled again. Its sessions are not affected."))
	MachineRebound = ending("revoked", "machine_rebound",
		problem.New(problem.TemporarilyUnavailable, "This Machine now has another SSH credential. Its sessions are not affected. Reattach.").After(100*time.Millisecond))
	MachineRemoved = ending("revoked", "machine_removed",
		problem.New(problem.NotFound, "This Machine was removed from OwlMux. Its sessions are still running."))
	// MachineWithdrawn is one of the four above, at an owner that has heard only that its claim must end.
	MachineWithdrawn = ending("revoked", "machine_withdrawn",
		problem.New(problem.Unreachable, "This Machine was disabled, re-enrolled, rebound or removed. Its sessions are not affected. See the list of Machines."))

	Idle        = limit("idle", "Nothing was typed for longer than the idle timeout.")
	MaxDuration = limit("max_duration", "This attachment has lasted as long as one may.")

	Drained = ending("fence", "drain", problem.New(problem.TemporarilyUnavailable,
		"The node that served this Machine was drained or is stopping. Its sessions are not affected. Reattach once another node has it, usually within a second.",
	).After(100*time.Millisecond))
	DatabaseLost = ending("fence", "database_lost", problem.New(problem.TemporarilyUnavailable,
		"The server cannot confirm your access in PostgreSQL. No tmux session is affected. Reattach once the database answers.").After(time.Second))

	HungUp = ending("closed", "sshd", problem.New(problem.Ended, "sshd closed the connection."))
	// Closed has nobody left to read it.
	Closed = ending("closed", "client", problem.New(problem.Cancelled, "The client closed the attachment."))
)

// The endings whose cause has a better explanation of its own.
var (
	badFrame     = ending("closed", "bad_frame", nil)
	sessionEnd   = ending("session", "ended", nil)
	replaced     = ending("session", "replaced", nil)
	detached     = ending("session", "detached", nil)
	linkLost     = ending("machine_lost", "link", nil)
	sshFailed    = ending("machine_lost", "ssh", nil)
	tmuxFailed   = ending("machine_lost", "tmux", nil)
	overfull     = ending("limit", "capacity", nil)
	leaseLost    = ending("fence", "lease_lost", nil)
	dismissed    = ending("fence", "operator", nil)
	ownFault     = ending("fence", "fault", nil)
	_            = ending("node_died", "lease_expired", nil)
	endingOfCode = map[problem.Code]Ending{
		problem.Invalid: badFrame, problem.TooLarge: overfull,
		problem.Ended: sessionEnd, problem.NotFound: sessionEnd, problem.Replaced: replaced, problem.Detached: detached,
		problem.Unreachable: linkLost, problem.OperationAmbiguous: linkLost, problem.TemporarilyUnavailable: linkLost,
		problem.SSHDDown: sshFailed, problem.SSHDenied: sshFailed, problem.HostKeyChanged: sshFailed,
		problem.TmuxMissing: tmuxFailed, problem.TmuxTooOld: tmuxFailed, problem.TmuxDenied: tmuxFailed,
		problem.TmuxIncompatible: tmuxFailed, problem.TmuxFailed: tmuxFailed,
	}
)

func (e Ending) Error() string {
	if p := explanations[e]; p != nil {
		return p.Message
	}
	return e.Reason + "/" + e.Detail
}

// Unwrap returns the problem that users are shown.
func (e Ending) Unwrap() error {
	if p := explanations[e]; p != nil {
		return p
	}
	return nil
}

// EndingOf places any cause on the list.
func EndingOf(cause error) Ending {
	if e, ok := errors.AsType[Ending](cause); ok {
		return e
	}
	switch {
	case errors.Is(cause, ownership.ErrWithdrawn):
		return MachineWithdrawn
	case errors.Is(cause, ownership.ErrStopped), errors.Is(cause, ownership.ErrDraining):
		return Drained
	case errors.Is(cause, ownership.ErrDismissed):
		return dismissed
	case errors.Is(cause, ownership.ErrFenced):
		return leaseLost
	case errors.Is(cause, tmuxctl.ErrClosed):
		return linkLost
	}
	if e, ok := endingOfCode[problem.From(cause).Code]; ok {
		return e
	}
	return ownFault
}
