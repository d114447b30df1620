package cluster

import (
	"bytes"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAnyNodeServesAnyMachine(t *testing.T) {
	p := newPair(t)
	var crossed []byte
	p.a.Peer.Tap(func() rig.Tap { return func(_ bool, b []byte) { crossed = append(crossed, b...) } })

	far := p.write(p.b)
	paste := strings.Repeat("日本語; $x #{y}\t", 60_000)
	far.Type(p.pane, "typed-in-secret")
	far.Paste(p.pane, paste)
	want := "typed-in-secret" + paste
	rig.WaitReceived(t, p.received, want)

	// There is one writer, whichever node each came through.
	near := p.a.Attach("m", "work")
	near.WaitControl(workspace.Held)
	rig.WantProblem(t, p.b.API.Send(t.Context(), "m", "work", []byte("no"), false), problem.ControlHeld)
	near.TakeOver(0, 0)
	far.WaitControl(workspace.Held)
	far.Type(p.pane, "no")
	far.WaitRefusals(problem.NotWriter)

	// Keys that precede a close arrive, and the close frees control.
	far.TakeOver(0, 0)
	far.Type(p.pane, "last")
	far.Raw(websocket.MessageText, make([]byte, 5<<10))
	far.WaitEnd(problem.TooLarge)
	near.WaitControl(workspace.Free)

	p.b.CLI("sent\xff", "pane", "send", " M", "work").Succeeds()
	rig.WaitReceived(t, p.received, want+"lastsent\xff")
	rig.WantEqual(t, "capture", strings.TrimSpace(p.b.CLI("", "pane", "capture", "m", "work").Succeeds()), "recording")
	p.b.CLI("", "pane", "capture", "m", "nowhere").Fails("not_found", "nowhere")

	session := rig.Must(p.b.API.NewSession(t.Context(), "m", api.NewSession{Name: "it's 新"}))(t)
	rig.WantEqual(t, "the new session", p.a.Session("m", "it's 新").Identity, session.Identity)
	tab := p.b.Attach("m", "it's 新")
	p.machine.Tmux.Run("kill-session", "-t", session.ID.String())
	tab.WaitEnd(problem.Ended)

	p.a.Peer.Look(func() {
		if len(crossed) < len(paste) || bytes.Contains(crossed, []byte("typed-in-secret")) || bytes.Contains(crossed, []byte("Owlmux-Challenge")) {
			t.Errorf("%d bytes crossed between the nodes, or some in the clear", len(crossed))
		}
	})
}

func TestStalledIngressSlowsNobodyAndLosesControl(t *testing.T) {
	p := newPair(t, rig.ShortLease...)
	pane := p.machine.Tmux.NewShell("build")
	far, near := p.b.Attach("m", "build"), p.a.Attach("m", "build")
	far.TakeOver(0, 0)
	near.WaitControl(workspace.Held)

	p.b.Signal(syscall.SIGSTOP)
	p.machine.Tmux.Run("send-keys", "-t", pane, "seq 300000; echo bui''lt", "Enter")
	near.WaitText(pane, "built")
	near.WaitControl(workspace.Free)
}

func TestFencedIngressForwardsNothing(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	tab := p.write(p.b)
	p.a.CLI("", "fence", "b").Succeeds()
	p.b.WaitFor(staysOut)
	tab.Type(p.pane, "no")
	tab.WaitEnd(problem.TemporarilyUnavailable)
	p.write(p.a).Type(p.pane, "1")
	rig.WaitReceived(t, p.received, "1")
}

func TestThreeFailuresAreToldApart(t *testing.T) {
	p := newPair(t)
	send := func(keys string, args ...string) *rig.Process {
		return p.b.CLI(keys, append([]string{"pane", "send", "m", "work"}, args...)...)
	}
	send("1").Succeeds()

	// An owner with a lease is neither evicted nor bypassed, though the relay would come to us.
	tab := p.write(p.b)
	p.link.Steer(p.b.API.URL.Host)
	resume := p.a.Peer.Silence()
	send("no").Fails("[owner_unreachable]", `node "a"`, "nothing was done", "fence that node")
	tab.WaitEnd(problem.OwnerUnreachable)
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 1)
	resume()
	p.link.Steer(p.a.API.URL.Host)

	// The owner types, and its answer is lost. The keys outweigh all of the handshake.
	keys := strings.Repeat("2", 16<<10)
	p.a.Peer.Tap(func() rig.Tap {
		asked := 0
		return func(isReply bool, b []byte) {
			if !isReply {
				asked += len(b)
			} else if asked > len(keys) {
				rig.HoldsInTime(func() bool { return len(p.received()) > len(keys) })
				p.a.Peer.CutLocked()
			}
		}
	})
	send(keys, "--take-over", "--retry-for", "1m").Fails("[operation_ambiguous]", "Look before you repeat it")
	p.a.Peer.Tap(nil)

	// A refusal that did nothing is repeated, but only within the budget.
	p.link.Steer("")
	p.b.CLI("", "drain", "a").Succeeds()
	send("no", "--retry-for", "0s").Fails("[temporarily_unavailable]", "moving", "Try again")
	p.link.Steer(p.b.API.URL.Host)
	send("3", "--retry-for", "1m").Succeeds()
	rig.WaitReceived(t, p.received, "1"+keys+"3")
}

func TestRequestThatArrivesTwiceIsDoneOnce(t *testing.T) {
	p := newPair(t)
	send := func(node *rig.Server, id, keys string) int {
		request := rig.Must(http.NewRequest(http.MethodPost, node.URL+"/api/v1/machines/m/send?target=work", strings.NewReader(keys)))(t)
		request.Header = http.Header{"Authorization": {"Bearer " + node.API.Key}, "Request-Id": {id}}
		response, err := http.DefaultClient.Do(request)
		rig.Check(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	id := uuid.NewString()
	rig.WantEqual(t, "the first", send(p.a, id, "1"), http.StatusNoContent)
	rig.WantEqual(t, "the second", send(p.b, id, "1"), http.StatusBadGateway)
	rig.WantEqual(t, "a malformed id", send(p.b, "7", "no"), http.StatusBadRequest)

	id = uuid.NewString()
	p.a.Peer.Redirect("")
	rig.WantEqual(t, "one that did nothing", send(p.b, id, "2"), http.StatusServiceUnavailable)
	rig.WantEqual(t, "its retry", send(p.a, id, "2"), http.StatusNoContent)
	rig.WaitReceived(t, p.received, "12")
}

func TestOwnerWithoutAPeerAddressIsExplained(t *testing.T) {
	p := newPair(t)
	alone := rig.Start(t, p.Env, "owlmux-server", "serve", "--listen", "127.0.0.1:0", "--node", "alone")
	p.link.Redirect(alone.Listening())
	p.b.WaitOnline("m", 1)
	p.b.CLI("", "sessions", "list", "m").Fails("[owner_unreachable]", "--peer-listen")
}

func TestRestartedNodeWaitsOutItsOldLease(t *testing.T) {
	p := newPair(t, "--lease-ttl", "1h")
	p.a.Kill()
	p.a.Start()
	p.machine.Relay.WaitFor("Another connection holds this Machine")
	for _, node := range p.Nodes {
		node.CLI("", "sessions", "list", "m").Fails("[owner_unreachable]", "the Machine moves within")
	}
	rig.WantEqual(t, "epoch", p.b.Machine("m").Epoch, 1)
}

func TestOwnerAdmitsOnlyItsOwnClaim(t *testing.T) {
	p := newPair(t)
	p.link.Cut()
	p.a.WaitOnline("m", 1)
	valid := hop.Pass{Purpose: "attach", From: uuid.New()}
	rig.Check(t, p.DB.Pool().QueryRow(t.Context(), `SELECT machine_id, epoch, owner FROM routes`).Scan(&valid.Machine, &valid.Epoch, &valid.To))
	open := func(node *rig.Server, secret string, change func(*hop.Pass)) error {
		keys, pass := rig.Must(keyring.New(secret))(t), valid
		change(&pass)
		conn, err := rig.Must(hop.New(keys.HopIdentity, keys.HopKey, time.Minute))(t).Open(t.Context(), rig.Must(net.Dial("tcp", node.Peer.Addr))(t), pass)
		if err == nil {
			conn.Cut()
		}
		return err
	}
	unchanged := func(*hop.Pass) {}
	rig.Check(t, open(p.a, p.Secret, unchanged))
	for _, change := range []func(*hop.Pass){
		func(pass *hop.Pass) { pass.Epoch-- },
		func(pass *hop.Pass) { pass.Machine = uuid.New() },
	} {
		rig.WantProblem(t, open(p.a, p.Secret, change), problem.TemporarilyUnavailable)
	}
	rig.WantProblem(t, open(p.a, p.Secret, func(pass *hop.Pass) { pass.To = uuid.New() }), problem.OwnerUnreachable)
	if err := open(p.a, p.Secret+"x", unchanged); err == nil || !strings.Contains(err.Error(), "tls: ") {
		t.Fatalf("with another secret: %v", err)
	}

	// b knows the way to the owner, and does not take a hop there.
	rig.Check(t, p.DB.Pool().QueryRow(t.Context(), `SELECT id FROM incarnations WHERE id <> $1`, valid.To).Scan(&valid.To))
	rig.WantProblem(t, open(p.b, p.Secret, unchanged), problem.TemporarilyUnavailable)
}
