package tmuxhost

import (
	"context"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// sendPiece is how much is typed by one command. tmux serves nobody while it
	// runs one, and a longer one costs more than its share.
	sendPiece = 8 << 10
	// pourFrom is the length from which keys go through a buffer, where they can.
	pourFrom = 1 << 10
)

var errDeadPane = problem.New(problem.TmuxFailed, "Nothing was typed, because the pane's program has exited. Choose another pane.")

// Pane is a pane that was just found.
type Pane struct {
	tmuxctl.Target
	// Server is as in [Identity].
	Server             string
	run                tmuxctl.Server
	dead, synchronized bool
}

// Find resolves a pane's id, or a session's exact name or id to its active pane.
func (h *Host) Find(ctx context.Context, name string) (Pane, error) {
	install, state, err := h.survey(ctx)
	if err != nil {
		return Pane{}, err
	}
	var found tmuxctl.Session
	if id := tmuxctl.PaneID(0); id.UnmarshalText([]byte(strings.TrimSpace(name))) == nil {
		found, err = run(ctx, h, existingServer, tmuxctl.Locate(id))
	} else {
		found, err = called(name, state.Sessions, func(s tmuxctl.Session) (string, tmuxctl.SessionID) { return s.Name, s.ID })
	}
	return install.pane(state.Server, found), err
}

func (i *installation) pane(server tmuxctl.Server, found tmuxctl.Session) Pane {
	return Pane{tmuxctl.Target{Session: found.ID, Pane: found.Pane}, i.name(server), server, found.Dead, found.Synchronized}
}

// findAndRead is [Host.Find] and then a reading of that pane. It first tries both in one tmux process,
// and keeps the result only if Find would have given the same pane. Find also explains tmux's refusals.
func findAndRead[T any](ctx context.Context, h *Host, name string, read func(tmuxctl.Where) tmuxctl.Command[T]) (pane Pane, reading T, err error) {
	install, err := h.installed(ctx)
	if err != nil {
		return pane, reading, err
	}
	if guess, possible := tmuxctl.Guess(name); possible {
		seen, err := run(ctx, h, existingServer, tmuxctl.Sight(guess, read))
		if err != nil && !problem.Is(err, problem.NotFound) && !problem.Is(err, problem.TmuxFailed) {
			return pane, reading, err
		}
		named := seen.Found.Name == name || seen.Found.Pane.String() == name
		if err == nil && named && install.expects(seen.Version) && tmuxctl.Supports(seen.Version) {
			return install.pane(seen.Server, seen.Found), seen.Reading, nil
		}
	}
	if pane, err = h.Find(ctx, name); err == nil {
		reading, err = run(ctx, h, existingServer, read(pane.Target))
	}
	return pane, reading, err
}

// Called picks a session from a list by its exact name or its id.
func Called(name string, sessions []Session) (Session, error) {
	return called(name, sessions, func(s Session) (string, tmuxctl.SessionID) { return s.Name, s.ID })
}

func called[S any](name string, sessions []S, describe func(S) (string, tmuxctl.SessionID)) (none S, _ error) {
	for _, matches := range []func(string, tmuxctl.SessionID) bool{
		func(its string, _ tmuxctl.SessionID) bool { return its == name },
		func(its string, _ tmuxctl.SessionID) bool { return its == strings.TrimSpace(name) },
		func(_ string, id tmuxctl.SessionID) bool { return id.String() == strings.TrimSpace(name) },
	} {
		if i := slices.IndexFunc(sessions, func(s S) bool { return matches(describe(s)) }); i >= 0 {
			return sessions[i], nil
		}
	}
	return none, problem.New(problem.NotFound, "No session is named %.300q. Use a name from `sessions list`, or a pane id such as %%3.", name)
}

// Capture finds a pane and returns its text, after up to history rows of scrollback.
func (h *Host) Capture(ctx context.Context, name string, history int) (Pane, []string, error) {
	return findAndRead(ctx, h, name, func(pane tmuxctl.Where) tmuxctl.Command[[]string] { return tmuxctl.CaptureText(pane, history) })
}

// Send types keys into a pane, and returns once tmux has taken them.
func (h *Host) Send(ctx context.Context, pane Pane, keys []byte) error {
	if pane.dead {
		return errDeadPane
	}
	if len(keys) > pourFrom && !pane.synchronized && !slices.Contains(keys, 0) {
		poured, err := change(ctx, h, pane.Server, existingServer, tmuxctl.Pour(pane.Target, pane.run, string(keys)))
		if err == nil && !poured {
			err = errDeadPane
		}
		return err
	}
	sent := 0
	for piece := range slices.Chunk(keys, sendPiece) {
		_, err := change(ctx, h, pane.Server, existingServer, tmuxctl.SendKeys(pane.Target, piece))
		if err != nil && sent > 0 {
			return problem.New(problem.OperationAmbiguous,
				"Typing broke off after at least %d of %d bytes (%s). Look at the pane before you send the rest.", sent, len(keys), problem.From(err).Code)
		}
		if err != nil {
			return err
		}
		sent += len(piece)
	}
	return nil
}
