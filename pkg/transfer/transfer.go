// Package transfer moves files to and from one Machine's account by SFTP, in
// bounded memory. It does not talk to tmux, or know who may transfer or how a client is reached.
//
// A client sets the pace from end to end: a chunk is acknowledged once the
// Machine has written it, and read from the Machine only once it is asked for. So
// the client can keep the queues short, whichever link is the slow one.
package transfer

import (
	"context"
	"errors"
	"time"

	"github.com/pkg/sftp"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// Chunk is the unit of a transfer. Any SFTP server takes that much at once.
	Chunk = 32 << 10
	// Window is how many chunks may be under way.
	Window = 64
	// MaxJoined is how many chunks may travel as one. A browser pays more for a message than for its bytes.
	MaxJoined = 8

	// stallTimeout ends a transfer in which nothing moves.
	stallTimeout = time.Minute
	// tidyTimeout is how long a transfer that was stopped may take to clean up.
	tidyTimeout = 5 * time.Second
)

var errStalled = problem.New(problem.TransferFailed,
	"The transfer was given up, because nothing moved for a minute. Check the link and the Machine's disk, then try again.")

// Event is news of a transfer. docs/api.md explains each state and its fields.
type Event struct {
	Type     string `json:"type"`
	Transfer uint32 `json:"transfer"`
	State    State  `json:"state"`

	Name   string   `json:"name,omitempty"`
	Bytes  int64    `json:"bytes"`
	Detour string   `json:"detour,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Typed  bool     `json:"typed,omitempty"`
	*problem.Problem
}

// State is how far a transfer has come.
type State string

// A transfer ends with exactly one of Done and Failed.
const (
	Ready   State = "ready"
	Written State = "written"
	Done    State = "done"
	Failed  State = "failed"
)

// Client is the other end of one transfer. Its methods may wait, and may be called at once.
type Client interface {
	Tell(Event)
	// Deliver must not keep the chunk.
	Deliver(chunk []byte)
}

// Place is where a transfer happens.
type Place struct {
	Account *Account
	// Directory returns a pane's working directory, or nothing if that is unknown.
	Directory func(context.Context, tmuxctl.PaneID) (string, error)
}

// job is what a running transfer works with.
type job struct {
	Place
	ctx    context.Context
	client Client
	stall  *time.Timer
	files  *sftp.Client
	// over ends later than ctx, once the job has had its time to clean up.
	over context.Context
}

func (j *job) moved() { j.stall.Reset(stallTimeout) }

// run does work, and returns why it failed as a problem.
//
// SFTP's waits take no context, and a frozen sshd never confirms a close. work is
// then left behind, to end with its connection.
func run(ctx context.Context, place Place, client Client, work func(*job) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j := &job{Place: place, ctx: ctx, client: client, stall: time.AfterFunc(stallTimeout, func() { stop(errStalled) })}
	defer j.stall.Stop()

	over, end := context.WithCancel(context.Background())
	defer end()
	j.over = over
	finished := make(chan error, 1)
	go func() { finished <- j.inSession(work) }()

	select {
	case err := <-finished:
		if err == nil || ctx.Err() == nil {
			return asProblem(err)
		}
	case <-ctx.Done():
		select {
		case err := <-finished:
			if err == nil {
				return nil
			}
		case <-time.After(tidyTimeout):
		}
	}
	return asProblem(context.Cause(ctx))
}

// inSession keeps the session for the next job, unless this one was stopped, and so may have left it stuck.
func (j *job) inSession(work func(*job) error) error {
	s, err := j.Account.take(j.ctx)
	if err != nil {
		return err
	}
	spare := context.AfterFunc(j.over, s.hangUp)
	j.files = s.files
	err = work(j)
	if j.ctx.Err() == nil && spare() {
		j.Account.keep(s)
	}
	return err
}

// asProblem takes whatever the Machine did not explain for a broken link. That
// also keeps paths, which such errors can hold, out of the log.
func asProblem(err error) error {
	if _, explained := errors.AsType[*problem.Problem](err); err == nil || explained {
		return err
	}
	return problem.New(problem.Unreachable, "The connection to the Machine broke during the transfer. Try again.")
}
