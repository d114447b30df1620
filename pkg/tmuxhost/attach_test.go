package tmuxhost_test

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

func ignore(tmuxctl.Notification) {}

func newHost(t *testing.T, tmux *rig.Tmux, machine string, gates *tmuxhost.Gates) *tmuxhost.Host {
	address, login := rig.NewLogin(t)
	shell := target.New(func() (net.Conn, error) { return net.Dial("tcp", address) }, login)
	return tmuxhost.New(shell, tmuxhost.Config{MachineID: machine, Binary: tmux.Binary, Socket: tmux.Socket}, gates)
}

// A change of window while a control client connects crashes tmux up to 3.6.
// Here nothing lingers, and those changes never pause. They come through a
// second Machine that leads to the same tmux.
func TestAttachesNeverOverlapChanges(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("s", "cat")
	tmux.Run("new-window", "-t", "s:", "cat")
	pid := tmux.Format("s", "#{pid}")
	var gates tmuxhost.Gates
	host, twin := newHost(t, tmux, "a", &gates), newHost(t, tmux, "b", &gates)
	session := rig.Must(host.Sessions(t.Context()))(t)[0].Identity
	busy := rig.Must(twin.Attach(t.Context(), session, ignore))(t)
	defer busy.Detach()

	attaching, stop := context.WithCancel(t.Context())
	var changes, attaches errgroup.Group
	for window := range tmuxctl.WindowID(2) {
		changes.Go(func() (err error) {
			for err == nil && attaching.Err() == nil {
				_, err = tmuxctl.Act(tmuxctl.Action{Verb: tmuxctl.SelectWindow, Target: tmuxctl.Target{Session: session.ID}, Window: window}).Do(t.Context(), busy.Client)
			}
			return err
		})
		attaches.Go(func() error {
			for i := range rig.Rounds(25) {
				control, err := host.Attach(t.Context(), session, ignore)
				if err != nil {
					return fmt.Errorf("attach %d: %w", i, err)
				}
				control.Detach()
			}
			return nil
		})
	}
	err := attaches.Wait()
	stop()
	rig.Check(t, err)
	rig.Check(t, changes.Wait())
	if now := tmux.Format("s", "#{pid}"); now != pid {
		t.Fatalf("tmux was %s and is %s", pid, now)
	}
}

func TestAttachWaitsForAnEarlierOwnersClient(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("s", "cat")
	earlier, next := newHost(t, tmux, "a", new(tmuxhost.Gates)), newHost(t, tmux, "a", new(tmuxhost.Gates))
	session := rig.Must(earlier.Sessions(t.Context()))(t)[0].Identity
	leaving := rig.Must(earlier.Attach(t.Context(), session, ignore))(t)
	tmux.Run("set-hook", "-g", "client-attached", "set -gF @together '#{session_attached}'",
		";", "set-hook", "-g", "after-list-sessions", "set -ga @looks x")

	attached := make(chan error, 1)
	go func() {
		control, err := next.Attach(t.Context(), session, ignore)
		if err == nil {
			control.Detach()
		}
		attached <- err
	}()
	rig.Eventually(t, "the next owner has looked twice, or attached", func() bool { return len(tmux.Format("s", "#{@looks}#{@together}#{@together}")) >= 2 })
	leaving.Detach()
	rig.Check(t, <-attached)
	if together := tmux.Format("s", "#{@together}"); together != "1" {
		t.Fatalf("%s clients were attached together", together)
	}
}

func TestAttachWaitsForAClientWhoseSessionEnded(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewSession("a", "cat")
	tmux.NewSession("b", "cat")
	host := newHost(t, tmux, "a", new(tmuxhost.Gates))
	sessions := rig.Must(host.Sessions(t.Context()))(t)
	orphan := rig.Must(host.Attach(t.Context(), sessions[0].Identity, ignore))(t)
	defer orphan.Detach()
	pid := rig.Must(strconv.Atoi(tmux.Run("list-clients", "-F", "#{client_pid}")))(t)
	rig.Check(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	tmux.Run("kill-session", "-t", "a", ";",
		"set-hook", "-g", "client-attached", "set -ga @order attached,", ";", "set-hook", "-g", "client-detached", "set -ga @order left,", ";",
		"set-hook", "-g", "after-list-sessions", fmt.Sprintf("run-shell -b 'sleep 0.3; kill -CONT %d'", pid))

	control := rig.Must(host.Attach(t.Context(), sessions[1].Identity, ignore))(t)
	defer control.Detach()
	rig.WantEqual(t, "the order", tmux.Format("b", "#{@order}"), "left,attached,")
}
