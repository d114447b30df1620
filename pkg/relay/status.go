package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/version"
)

const (
	answerTimeout = 3 * time.Second
	maxStatus     = 64 << 10
)

// Condition is what a relay is doing.
type Condition string

// The conditions.
const (
	Connected    Condition = "connected"
	Disconnected Condition = "disconnected"
	NotAnswering Condition = "not_answering"
	NotRunning   Condition = "not_running"
	NotEnrolled  Condition = "not_enrolled"
)

// bestFirst picks among several processes that run on one state.
var bestFirst = []Condition{Connected, Disconnected, NotAnswering, NotRunning}

// Status is what a running relay says of itself, or why none does. No file
// holds it, since a file would outlive a relay that was killed.
type Status struct {
	State Condition `json:"state"`
	// Reason is the cause and the next step, unless it is connected.
	Reason  string    `json:"reason,omitempty"`
	Server  string    `json:"server,omitempty"`
	Machine uuid.UUID `json:"machine,omitzero"`
	// The rest is known only from a relay that answers. Since is when State last changed.
	Since   time.Time `json:"since,omitzero"`
	PID     int       `json:"pid,omitempty"`
	Version string    `json:"version,omitempty"`
}

// ReadStatus asks the relay that runs on the state in dir. Its tunnel is not involved.
func ReadStatus(dir string) (Status, error) {
	state, err := Load(dir)
	if errors.Is(err, ErrNotEnrolled) {
		return Status{State: NotEnrolled, Reason: err.Error()}, nil
	}
	if err != nil {
		return Status{}, err
	}
	sockets, err := statusSockets(dir)
	best := Status{State: NotRunning, Reason: "no relay runs on " + dir + "; start one with `owlmux-relay service install` or `owlmux-relay run`"}
	for _, socket := range sockets {
		if status := ask(socket); slices.Index(bestFirst, status.State) < slices.Index(bestFirst, best.State) {
			best = status
		}
	}
	best.Server, best.Machine = cmp.Or(best.Server, state.Server), cmp.Or(best.Machine, state.Machine)
	return best, err
}

func ask(socket string) (status Status) {
	conn, err := dialSocket(socket)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist) {
		return Status{State: NotRunning}
	}
	if err == nil {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(answerTimeout))
		err = json.NewDecoder(io.LimitReader(conn, maxStatus)).Decode(&status)
	}
	if err != nil {
		return Status{State: NotAnswering, Reason: fmt.Sprintf("the relay does not answer (%v); it may be suspended, so resume or restart it", err)}
	}
	return status
}

// board is where a running relay keeps its status.
type board struct{ status atomic.Pointer[Status] }

func newBoard(state State) *board {
	b := new(board)
	b.status.Store(&Status{
		State: Disconnected, Reason: "it has just started, and is dialling; ask again in a moment",
		Server: state.Server, Machine: state.Machine, Since: time.Now(), PID: os.Getpid(), Version: version.String(),
	})
	return b
}

func (b *board) post(condition Condition, reason string) {
	status := *b.status.Load()
	if status.State != condition {
		status.Since = time.Now()
	}
	status.State, status.Reason = condition, reason
	b.status.Store(&status)
}

// answer reads nothing, and its reply fits a socket's buffer, so no caller can hold it up.
func (b *board) answer(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(firstRetry) // out of descriptors
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(answerTimeout))
		_ = json.NewEncoder(conn).Encode(b.status.Load())
		_ = conn.Close()
	}
}
