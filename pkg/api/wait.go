package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const (
	// maxWaitRequest has room for the place in a pane of many rows.
	maxWaitRequest = 256 << 10
	// waitRetry is the pause while a wait's Machine is away.
	waitRetry = 250 * time.Millisecond
)

func (s *Server) wait(ctx context.Context, c call) (any, error) {
	var request workspace.WaitRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	giveBack, ok := s.waits.Take(c.Caller.Key, c.machineID, workspace.MaxWaits)
	if !ok {
		return nil, problem.New(problem.TooLarge, "A named key may have %d waits on a Machine at once. Let some end first.", workspace.MaxWaits/2)
	}
	defer giveBack()
	return c.machine.Wait(ctx, request)
}

// Wait waits for a pattern or for quiet, over as many requests as that takes. Once
// it has begun, it outlasts a drain, a restart or a lost link, until its timeout.
func (c Client) Wait(ctx context.Context, machine string, wanted workspace.WaitRequest) (workspace.WaitResult, error) {
	ask := func(r workspace.WaitRequest) (workspace.WaitResult, error) {
		return request[workspace.WaitResult](ctx, c, http.MethodPost, machinePath(machine)+"/wait", r)
	}
	start, timeout := time.Now(), wanted.Timeout
	// The first request only looks, so that its place is safe here before anything can break.
	wanted.Timeout = min(timeout, 0)
	for {
		result, err := ask(wanted)
		wanted.Timeout = timeout - workspace.Seconds(time.Since(start).Seconds())
		switch {
		case err == nil && result.Resume == "":
			return result, nil
		case err == nil && result.Outcome == workspace.TimedOut && wanted.Timeout <= 0:
			result.Resume = ""
			return result, nil
		case err == nil:
			wanted.Resume, wanted.Timeout = result.Resume, max(wanted.Timeout, 0)
			continue
		case wanted.Resume == "" || wanted.Timeout <= 0 || !mayPass(err):
			return result, err
		}
		select {
		case <-time.After(waitRetry):
		case <-ctx.Done():
			return result, err
		}
	}
}

// mayPass is for a request that changes nothing, so that an unknown outcome is no reason to stop.
func mayPass(err error) bool {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return slices.Contains([]problem.Code{problem.Unreachable, problem.TemporarilyUnavailable, problem.OwnerUnreachable, problem.OperationAmbiguous}, p.Code)
	}
	_, cannotConnect := errors.AsType[*net.OpError](err)
	return cannotConnect
}
