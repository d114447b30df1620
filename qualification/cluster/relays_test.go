package cluster

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// With an hour's lease and the old link never closed, only the owner's ping frees the Machine in time.
func TestSilentLinkGivesWayAndALiveOneDoesNot(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	tab := p.write(p.a)
	p.link.Steer(p.b.API.URL.Host)
	twin := rig.Start(t, nil, "owlmux-relay", "run", "--state", p.machine.State)
	twin.WaitFor("Another connection holds this Machine")
	twin.Kill()
	tab.Type(p.pane, "1")
	rig.WaitReceived(t, p.received, "1")
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 1)

	p.link.Silence()()
	p.machine.Relay.Kill()
	p.machine.StartRelay()
	if strings.Contains(p.machine.Relay.Output(), "not connected") {
		t.Errorf("the relay was turned away first:\n%s", p.machine.Relay.Output())
	}
	tab.WaitEnd(problem.Unreachable)
	p.write(p.a).Type(p.pane, "2")
	rig.WaitReceived(t, p.received, "12")
}

func TestBusyLinkIsAliveThoughItsPingIsLate(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.machine.Tmux.NewSession("busy", "while sleep 0.05; do echo .; done")
	p.a.Attach("m", "busy")
	p.link.Hold()
	twinLink := rig.NewProxy(t, "tcp", p.b.API.URL.Host)
	twin := rig.Start(t, nil, "owlmux-relay", "run", "--state", p.stateThrough(t, twinLink))
	twin.WaitFor("Another connection holds this Machine")
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 1)
}

// stateThrough copies the relay's state, with another way to the Deployment.
func (p *pair) stateThrough(t *testing.T, link *rig.Proxy) string {
	dir, state := rig.TempDir(t), rig.Must(os.ReadFile(filepath.Join(p.machine.State, "relay.json")))(t)
	rig.Check(t, os.WriteFile(filepath.Join(dir, "relay.json"), bytes.Replace(state, []byte(p.link.Addr), []byte(link.Addr), 1), 0o600))
	return dir
}

// A load balancer with no health checks goes on sending connections to a frozen node.
func TestRelayTriesPastAFrozenNode(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.machine.Relay.Interrupt()
	rig.Eventually(t, "the Machine is offline", func() bool { return !p.b.Machine("m").Online })
	p.a.Signal(syscall.SIGSTOP)
	p.link.Tap(func() rig.Tap {
		go p.link.Steer(p.b.API.URL.Host)
		return func(bool, []byte) {}
	})
	p.machine.StartRelay()
	if strings.Contains(p.machine.Relay.Output(), "not connected") {
		t.Errorf("the relay waited for the frozen node:\n%s", p.machine.Relay.Output())
	}
}

func TestReplayedTunnelHandshakeIsRefused(t *testing.T) {
	p := newPair(t)
	var recorded []byte
	p.link.Tap(func() rig.Tap {
		var sent []byte
		return func(isReply bool, b []byte) {
			if !isReply {
				sent = append(sent, b...)
			} else if bytes.Contains(b, []byte("{}")) && recorded == nil {
				recorded = sent
			}
		}
	})
	p.link.Cut()
	p.a.WaitOnline("m", 1)
	p.a.Session("m", "work")
	p.machine.Relay.Interrupt()
	rig.Eventually(t, "the Machine is free", func() bool { return !p.b.Machine("m").Online })

	for _, node := range p.Nodes {
		conn := rig.Must(net.Dial("tcp", node.API.URL.Host))(t)
		p.link.Look(func() { rig.Must(conn.Write(recorded))(t) })
		if answer, _ := io.ReadAll(conn); !bytes.Contains(answer, []byte(problem.Unauthenticated)) {
			t.Errorf("%s answered %q", node.Name, answer)
		}
	}
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 2)

	p.link.Steer(p.b.API.URL.Host)
	p.machine.Enroll(string(p.machine.Invitation.Token), "--state", rig.TempDir(t)).Fails("already been used")
}

func TestWithdrawalThroughAnotherNode(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	tab := p.write(p.a)
	invitation := rig.Must(p.b.API.Reenroll(t.Context(), "m", catalog.Login{}))(t)
	rig.WantEqual(t, "pending on", invitation.PendingOn, "")
	tab.Type(p.pane, "no")
	tab.WaitEnd(problem.Unreachable)
	tab.Look(func(v *rig.View) {
		if !strings.Contains(v.End.Message, "being enrolled again") {
			t.Errorf("the owner did not bar the claim itself: %q", v.End.Message)
		}
	})
	p.machine.Relay.WaitFor("does not accept this relay's key")
	rig.WantEqual(t, "received", p.received(), "")
}

func TestWithdrawalIsStoredThoughTheOwnerHasNoDatabase(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.a.DB.Hold()
	rig.WantEqual(t, "pending on", rig.Must(p.b.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).PendingOn, "a")
	rig.WantEqual(t, "as listed", p.b.Machine("m").PendingOn, "a")
	p.a.DB.Release()
	rig.Eventually(t, "the owner has confirmed", func() bool { return p.b.Node("a").Withdrawals == 0 })
}

func TestWithdrawalIsPendingUntilTheOwnerConfirmsOrExpires(t *testing.T) {
	for name, ending := range map[string]func(*pair){
		"confirms": func(p *pair) { p.a.DB.Release() },
		"expires":  func(*pair) {},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, "--lease-ttl", "8s", "--lease-margin", "1s")
			tab := p.write(p.a)
			p.a.Peer.Redirect("")
			p.a.DB.Hold()
			remove := p.b.StartCLI("machines", "remove", "m")
			remove.WaitFor(`Pending: the change is stored, but the node "a"`)
			rig.WantEqual(t, "withdrawals", p.b.Node("a").Withdrawals, 1)
			rig.WantEqual(t, "the command has returned", remove.Exited(), false)

			ending(p)
			remove.Succeeds()
			tab.Type(p.pane, "no")
			tab.Wait("it ends", func(v *rig.View) bool { return v.End != nil })
			rig.WantEqual(t, "received", p.received(), "")
			rig.WantEqual(t, "the lease was lost", strings.Contains(p.a.Output(), "lease lost"), name == "expires")
		})
	}
}
