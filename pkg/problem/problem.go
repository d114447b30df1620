// Package problem owns the errors that users see: a code for programs, and a
// message with the cause and the next step. It does not know how they travel.
package problem

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Code is a kind of problem. docs/api.md explains each.
type Code string

// The closed list of codes.
const (
	Unauthenticated        Code = "unauthenticated"
	Forbidden              Code = "forbidden"
	RateLimited            Code = "rate_limited"
	LimitReached           Code = "limit_reached"
	Revoked                Code = "revoked"
	Invalid                Code = "invalid"
	TooLarge               Code = "too_large"
	NotFound               Code = "not_found"
	Conflict               Code = "conflict"
	Disabled               Code = "disabled"
	ProxyOnly              Code = "proxy_only"
	ControlHeld            Code = "control_held"
	NotWriter              Code = "not_writer"
	Ended                  Code = "ended"
	Replaced               Code = "replaced"
	Detached               Code = "detached"
	Unreachable            Code = "unreachable"
	TemporarilyUnavailable Code = "temporarily_unavailable"
	OwnerUnreachable       Code = "owner_unreachable"
	OperationAmbiguous     Code = "operation_ambiguous"
	SSHDDown               Code = "sshd_down"
	SSHDenied              Code = "ssh_denied"
	HostKeyChanged         Code = "host_key_changed"
	TmuxMissing            Code = "tmux_missing"
	TmuxTooOld             Code = "tmux_too_old"
	TmuxDenied             Code = "tmux_denied"
	TmuxIncompatible       Code = "tmux_incompatible"
	TmuxFailed             Code = "tmux_failed"
	SFTPMissing            Code = "sftp_missing"
	TransferFailed         Code = "transfer_failed"
	Cancelled              Code = "cancelled"
	Internal               Code = "internal"
)

// ErrLinkLost says that a Machine did not answer, and nothing more.
var ErrLinkLost = New(Unreachable,
	"The connection to the Machine was lost. Its sessions are not affected. Check that its relay is running, then try again.")

// ErrBusy says that a request never got its turn.
var ErrBusy = New(TemporarilyUnavailable, "The Machine is busy, and nothing was done. Try again.").After(time.Second)

// Problem is an error that is fit to show.
type Problem struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// RetryAfter is in seconds.
	RetryAfter float64 `json:"retry_after,omitempty"`
	// Cause is the code that RateLimited stands in for, if waiting will not help.
	Cause Code `json:"cause,omitempty"`
}

func (p *Problem) Error() string { return p.Message }

// New formats a problem's message.
func New(code Code, format string, args ...any) *Problem {
	return &Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}

// After returns the problem with advice on when to try again.
func (p Problem) After(wait time.Duration) *Problem {
	p.RetryAfter = math.Ceil(wait.Seconds()*1000) / 1000
	return &p
}

// Wait is RetryAfter as a duration.
func (p *Problem) Wait() time.Duration { return time.Duration(p.RetryAfter * float64(time.Second)) }

// WholeSeconds rounds a wait up, for a message.
func WholeSeconds(wait time.Duration) time.Duration {
	return (wait + time.Second - 1).Truncate(time.Second)
}

// From returns the problem in err. Any other error is Internal, and keeps its text to itself.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return New(Internal, "OwlMux hit an internal error. The server's log has the cause.")
}

// Is reports whether err is a problem with this code.
func Is(err error, code Code) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == code
}
