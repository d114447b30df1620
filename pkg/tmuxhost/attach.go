package tmuxhost

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// labelPrefix starts the TERM of every OwlMux control client.
	labelPrefix = "owlmux-"

	// warmAfter keeps the start of the next shell out of the first screen's way.
	warmAfter = 50 * time.Millisecond

	detachTimeout = 5 * time.Second
	// A client that has not left after settleTimeout is stuck, not leaving.
	settleTimeout = 3 * time.Second
	settlePoll    = 20 * time.Millisecond
)

// IsNative reports whether a client is anything but OwlMux.
func IsNative(client tmuxctl.Attached) bool { return !strings.HasPrefix(client.Term, labelPrefix) }

// CountNative counts each session's native clients.
func CountNative(clients []tmuxctl.Attached) map[tmuxctl.SessionID]int {
	native := map[tmuxctl.SessionID]int{}
	for _, client := range clients {
		if IsNative(client) {
			native[client.Session]++
		}
	}
	return native
}

// Control is an attached control client. It must be detached, also after it has ended.
type Control struct {
	*tmuxctl.Client
	host    *Host
	gate    *tmuxctl.Gate
	process *target.Process
	label   string
}

// Attach starts a control client for the session, if that still is the same one.
// Once it has the gate it outlives ctx, so that the gate is held to its end.
func (h *Host) Attach(ctx context.Context, session Identity, notify func(tmuxctl.Notification)) (*Control, error) {
	boot, server, err := parseServer(session.Server)
	if err != nil {
		return nil, err
	}
	install, err := h.installed(ctx)
	if err != nil {
		return nil, err
	}
	if boot != install.boot {
		return nil, h.Fate(ctx, session)
	}
	control, err := h.attach(ctx, install, h.gates.of(install.name(server)), tmuxctl.AttachArgs(server, session.ID), notify)
	if !errors.Is(err, tmuxctl.ErrClosed) {
		return control, err
	}
	// A client of 3.6 can list an older server's sessions, and cannot attach to them.
	if err = h.Fate(ctx, session); errors.Is(err, errDetached) && install.mismatched() {
		err = install.incompatible("The server is " + install.running + ".")
	}
	return nil, err
}

func (h *Host) attach(ctx context.Context, install *installation, gate *tmuxctl.Gate, args []string, notify func(tmuxctl.Notification)) (*Control, error) {
	valve, err := h.chooseValve(ctx)
	if err != nil {
		return nil, problem.From(err)
	}
	release, err := gate.Attach(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), commandTimeout, errSilent)
	defer cancel()
	if err := h.settle(ctx); err != nil {
		return nil, err
	}
	if err := h.awaitOrphans(ctx); err != nil {
		return nil, err
	}

	for i, arg := range args {
		args[i] = target.Quote(arg)
	}
	label := h.labelStem() + rand.Text()[:8]
	process, err := h.shell.Start(ctx, fmt.Sprintf("%s\nTERM=%s %s %s | %s",
		install.preamble(), target.Quote(label), h.tmux(), strings.Join(args, " "), carrier(valve)))
	if err != nil {
		return nil, err
	}
	c := &Control{tmuxctl.NewClient(process, gate, notify), h, gate, process, label}
	h.mu.Lock()
	h.controls[label] = c
	h.mu.Unlock()
	if err := c.WaitAttached(ctx); err != nil {
		c.leave()
		return nil, err
	}
	// This client has used up a shell.
	time.AfterFunc(warmAfter, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
		defer cancel()
		h.shell.Warm(ctx)
	})
	return c, nil
}

// Detach ends the client and waits until tmux has let it go.
func (c *Control) Detach() {
	// The gate's holders are all bounded, so this wait is too.
	release, _ := c.gate.Change(context.Background())
	defer release()
	c.leave()
}

func (c *Control) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), detachTimeout)
	defer cancel()
	seen := c.process.Finish(ctx, c.Done())

	h := c.host
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.controls, c.label)
	h.settled = h.settled && seen
}

func (h *Host) labelStem() string { return labelPrefix + h.config.MachineID + "-" }

// noteClients looks for clients of this Machine that are not ours: an earlier
// owner's, or one whose end we did not see.
func (h *Host) noteClients(clients []tmuxctl.Attached) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.settled = h.settled || !slices.ContainsFunc(clients, func(c tmuxctl.Attached) bool {
		return strings.HasPrefix(c.Term, h.labelStem()) && h.controls[c.Term] == nil
	})
}

// settle waits for those clients to leave, since their detach during our attach can crash tmux.
func (h *Host) settle(ctx context.Context) error {
	for start, polls := time.Now(), 0; ; polls++ {
		h.mu.Lock()
		h.settled = h.settled || time.Since(start) > settleTimeout
		settled := h.settled
		h.mu.Unlock()
		if settled {
			return nil
		}
		if polls > 0 {
			time.Sleep(settlePoll)
		}
		if _, _, err := h.survey(ctx); err != nil && !noServer(err) {
			return err
		}
	}
}

// awaitOrphans waits for our own clients whose session has ended. They exit by
// themselves, outside the gate, and tmux announces that like any other detach.
func (h *Host) awaitOrphans(ctx context.Context) error {
	h.mu.Lock()
	orphans := maps.Clone(h.controls)
	h.mu.Unlock()
	if len(orphans) == 0 {
		return nil
	}
	_, state, err := h.survey(ctx)
	if err != nil && !noServer(err) {
		return err
	}
	for _, client := range state.Clients {
		delete(orphans, client.Term)
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for _, orphan := range orphans {
		select {
		case <-orphan.Done():
		case <-ctx.Done():
		}
	}
	return nil
}
