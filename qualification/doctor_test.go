package qualification

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/qualification/rig"
)

var clean diagnosis

// ailment is a way to break a Deployment that runs, and what each doctor must say of it.
type ailment struct {
	name string
	// long keeps it for `make qualify`. ownMachine is for one that cannot be mended, or after which logins are paced.
	long, ownMachine bool
	cause            func(t *testing.T, w *ward) (mend func())
	server, relay    diagnosis
}

var ailments = []ailment{
	{
		name: "wrong API key",
		cause: func(_ *testing.T, w *ward) func() {
			w.serverEnv = []string{"OWLMUX_API_KEY=" + wrongSecret}
			return func() { w.serverEnv = nil }
		},
		server: fault(doctor.Server, "does not accept the API key", "OWLMUX_API_KEY"),
	},
	{
		name: "database cut off",
		cause: func(t *testing.T, w *ward) func() {
			w.a.DB.Redirect(rig.FreeAddress(t))
			return func() { w.a.DB.Steer(w.DB.Addr); waitServing(t, w.a) }
		},
		server: fault(doctor.Database, "PostgreSQL cannot be reached", "--database-url"),
	},
	{
		name: "database silent until the lease is lost", long: true,
		cause: func(t *testing.T, w *ward) func() {
			resume := w.a.DB.Silence()
			w.a.WaitFor("lease lost")
			return func() { resume(); w.a.DB.Cut(); waitServing(t, w.a) }
		},
		server: fault(doctor.Database, "PostgreSQL cannot be reached", "--database-url"),
	},
	{
		name: "synchronous_commit off",
		cause: func(t *testing.T, w *ward) func() {
			w.sql(t, `ALTER ROLE owlmux SET synchronous_commit = off`)
			return func() { w.sql(t, `ALTER ROLE owlmux RESET ALL`) }
		},
		server: fault(doctor.Database, "synchronous_commit off", "Turn that on"),
	},
	{
		name: "peer port closed",
		cause: func(t *testing.T, w *ward) func() {
			w.b.Peer.Steer(rig.FreeAddress(t))
			return func() { w.b.Peer.Steer(w.b.PeerListening()) }
		},
		server: fault(doctor.Peers, `"b" holds a lease, but this node cannot reach it`, "--peer-advertise"),
	},
	{
		name: "peer address leads to another node", long: true,
		cause: func(_ *testing.T, w *ward) func() {
			w.b.Peer.Steer(w.a.PeerListening())
			return func() { w.b.Peer.Steer(w.b.PeerListening()) }
		},
		server: fault(doctor.Peers, "is another node", "--peer-advertise"),
	},
	{
		name: "node drained", long: true,
		cause: func(t *testing.T, w *ward) func() {
			w.a.In(t).CLI("", "drain", "a").Succeeds()
			return func() { w.a.Interrupt(); w.a.Start() }
		},
		server: fault(doctor.Server, "drained", "restart this one"),
	},
	{
		name: "proxy drops WebSockets",
		cause: func(_ *testing.T, w *ward) func() {
			w.front.dropsUpgrade.Store(true)
			return func() { w.front.dropsUpgrade.Store(false) }
		},
		server: fault(doctor.URL, "drops WebSockets", "Upgrade"),
		relay:  fault(doctor.Server, "drops WebSockets", "Upgrade"),
	},
	{
		name: "proxy leads to another Deployment", long: true,
		cause: func(t *testing.T, w *ward) func() {
			w.front.backend.Store(rig.NewServer(t))
			return func() { w.front.backend.Store(w.b) }
		},
		server: fault(doctor.URL, "another Deployment", "right server"),
		relay:  fault(doctor.Server, "another Deployment", "right server"),
	},
	{
		name:   "certificate expired",
		cause:  func(t *testing.T, w *ward) func() { return w.front.show(t, -10*time.Minute, "127.0.0.1") },
		server: fault(doctor.URL, "expired", "Renew it"),
		relay:  fault(doctor.Server, "expired", "Renew it"),
	},
	{
		name: "certificate about to expire", long: true,
		cause:  func(t *testing.T, w *ward) func() { return w.front.show(t, 5*time.Minute, "127.0.0.1") },
		server: warning(doctor.URL, "expires soon", "Renew it"),
		relay:  warning(doctor.Server, "expires soon", "Renew it"),
	},
	{
		name: "clock so far ahead that the certificate is refused",
		cause: func(t *testing.T, w *ward) func() {
			undo := w.front.show(t, -10*time.Minute, "127.0.0.1")
			w.front.behind.Store(int64(30 * time.Minute))
			return func() { undo(); w.front.behind.Store(0) }
		},
		server: fault(doctor.Clock, "is refused here", "NTP"),
		relay:  fault(doctor.Clock, "is refused here", "NTP"),
	},
	{
		name: "private CA unknown to the shell, but not to the relay", long: true,
		cause: func(_ *testing.T, w *ward) func() {
			w.relayEnv = []string{"SSL_CERT_FILE="}
			return func() { w.relayEnv = nil }
		},
		relay: warning(doctor.Server, "unknown CA", "this shell lacks"),
	},
	{
		name: "private CA unknown to the relay", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			w.stopRelay(t)
			rig.Start(t, nil, "owlmux-relay", "run", "--state", w.patient.State).WaitFor("not connected")
			w.relayEnv = []string{"SSL_CERT_FILE="}
			return func() { w.relayEnv = nil }
		},
		server: fault(doctor.Tunnel, "not connected", "owlmux-relay doctor"),
		relay:  fault(doctor.Server, "unknown CA", "SSL_CERT_FILE"),
	},
	{
		name: "relay stopped",
		cause: func(t *testing.T, w *ward) func() {
			w.stopRelay(t)
			return w.patient.StartRelay
		},
		server: fault(doctor.Tunnel, "not connected", "owlmux-relay doctor"),
		relay:  fault(doctor.Tunnel, "No relay runs", "owlmux-relay run"),
	},
	{
		name: "relay suspended", long: true, ownMachine: true,
		cause: func(_ *testing.T, w *ward) func() {
			w.patient.Relay.Signal(syscall.SIGSTOP)
			return nil
		},
		server: fault(doctor.Tunnel, "fallen silent", "owlmux-relay doctor"),
		relay:  fault(doctor.Tunnel, "does not answer", "resume or restart"),
	},
	{
		name: "Machine disabled", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			w.a.In(t).CLI("", "machines", "disable", w.patient.Name).Succeeds()
			w.patient.Relay.WaitFor("is disabled")
			return nil
		},
		server: fault(doctor.Tunnel, "disabled", "machines enable"),
		relay:  fault(doctor.Tunnel, "disabled", "machines enable"),
	},
	{
		name: "Machine re-enrolled, and its relay not", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			w.a.In(t).CLI("", "machines", "reenroll", w.patient.Name).Succeeds()
			w.patient.Relay.WaitFor("does not accept")
			return nil
		},
		server: fault(doctor.Tunnel, "not finished enrolling", "Add Machine"),
		relay:  fault(doctor.Tunnel, "does not accept this relay's key", "owlmux-relay enroll"),
	},
	{
		name: "relay's state damaged", long: true,
		cause: func(t *testing.T, w *ward) func() {
			return replaceFile(t, filepath.Join(w.patient.State, "relay.json"), "{")
		},
		relay: fault(doctor.State, "damaged", "enroll again"),
	},
	{
		name: "sshd stopped", ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			rig.Check(t, w.patient.SSHD.Stop())
			w.patient.sshd.Close()
			return nil
		},
		server: fault(doctor.SSHD, "sshd on the Machine does not answer", "Start sshd"),
		relay:  fault(doctor.SSHD, "sshd does not answer", "Start sshd"),
	},
	{
		name: "host key changed", ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			w.patient.sshd.Steer(rig.NewSSHD(t).Addr())
			return nil
		},
		server: fault(doctor.SSHD, "no longer shows the host key", "re-enroll"),
	},
	{
		name: "key deleted, while a login is warm", ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			rig.Must(w.a.API.Sessions(t.Context(), w.patient.Name))(t)
			w.patient.writeKeys(t, "")
			return nil
		},
		server: fault(doctor.Key, "refused the login", "credentials show default"),
		relay:  fault(doctor.Key, "no line of OwlMux's", "credentials show"),
	},
	{
		name: "key wrapped by an editor", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			line := w.patient.Invitation.AuthorizedKey
			w.patient.writeKeys(t, line[:80]+"\n"+line[80:])
			return nil
		},
		server: fault(doctor.Key, "refused the login", "authorized_keys"),
		relay:  fault(doctor.Key, "cut, wrapped", "Paste it again"),
	},
	{
		name: "key's directory writable by all", ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			rig.Check(t, os.Chmod(filepath.Dir(w.patient.keys), 0o777))
			return nil
		},
		server: fault(doctor.Key, "refused the login", "permissions"),
		relay:  fault(doctor.Key, "StrictModes", "chmod go-w"),
	},
	{
		name: "tmux removed",
		cause: func(t *testing.T, w *ward) func() {
			rig.Check(t, os.Remove(w.patient.tmux))
			return func() { rig.Check(t, os.Symlink(w.patient.Tmux.Binary, w.patient.tmux)) }
		},
		server: fault(doctor.Tmux, "There is no tmux at", "Install it"),
		relay:  fault(doctor.Tmux, "There is no tmux at", "Install it"),
	},
	{
		name: "tmux too old", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			writeProgram(t, w.patient.tmux, "echo tmux 3.0a")
			return nil
		},
		server: fault(doctor.Tmux, "needs 3.2a or later", "Upgrade tmux"),
		relay:  fault(doctor.Tmux, "needs 3.2a or later", "Upgrade tmux"),
	},
	{
		name: "tmux server suspended", long: true, ownMachine: true,
		cause: func(t *testing.T, w *ward) func() {
			w.patient.Tmux.NewShell("work")
			rig.Check(t, syscall.Kill(w.patient.Tmux.PID(), syscall.SIGSTOP))
			return nil
		},
		server: fault(doctor.Tmux, "did not answer", "suspended"),
		relay:  fault(doctor.Tmux, "did not answer", "suspended"),
	},
}

func (w *ward) stopRelay(t *testing.T) {
	w.patient.Relay.Kill()
	rig.Eventually(t, "the Machine is offline", func() bool { return !w.a.Machine(w.patient.Name).Online })
}

func waitServing(t *testing.T, s *rig.Server) {
	rig.Eventually(t, "the node serves", func() bool { _, err := s.API.Machines(t.Context()); return err == nil })
}

func TestDoctorNamesTheCause(t *testing.T) {
	t.Parallel()
	w := newWard(t)
	shared := w.patient
	wantHealthy := func(t *testing.T) {
		t.Helper()
		for _, c := range append(w.askServer(t, clean), w.askRelay(t, clean)...) {
			rig.WantEqual(t, c.Finding, c.Status, doctor.OK)
		}
	}
	wantHealthy(t)
	rig.WantEqual(t, "the tmux server that looking started", shared.Tmux.PID(), 0)
	rig.WantEqual(t, "the epoch, after looking", w.a.Machine(shared.Name).Epoch, 1)
	shared.Tmux.NewShell("work")

	for _, a := range ailments {
		if a.long && !rig.Qualifying() {
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			if a.ownMachine {
				w.patient = w.admit(t)
				defer func() {
					rig.Must(w.a.API.RemoveMachine(t.Context(), w.patient.Name))(t)
					w.patient = shared
				}()
			}
			if mend := a.cause(t, w); mend != nil {
				defer mend()
			}
			w.askServer(t, a.server, w.patient.Name)
			w.askRelay(t, a.relay)
		})
		if rig.Qualifying() {
			wantHealthy(t)
		}
	}
	wantHealthy(t)

	t.Run("a viewer of one Machine sees that one", func(t *testing.T) {
		w.b.In(t).AddMachine("hidden", shared.Tmux)
		key := rig.Must(w.a.API.AddKey(t.Context(), access.KeySpec{Name: new("viewer"), Role: new(access.Viewer), Machines: []string{shared.Name}}))(t)
		w.askServer(t, warning(doctor.Tunnel, "not finished enrolling", "machines token"))
		w.serverEnv = []string{"OWLMUX_API_KEY=" + key.Secret}
		defer func() { w.serverEnv = nil }()
		text := w.askServer(t, clean).String()
		rig.WantEqual(t, text, strings.Contains(text, "admin's key") && strings.Contains(text, "tmux      ok") && !strings.Contains(text, "hidden"), true)
		text = w.askServer(t, fault(doctor.Tunnel, `no Machine "hidden"`, "machines list"), "hidden", key.Secret).String()
		rig.WantEqual(t, "a key that was given as a name is printed", strings.Contains(text, key.Secret), false)
	})

	t.Run("the relay's look at sshd is not charged to the relay's address", func(t *testing.T) {
		listener := rig.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer listener.Close()
		from := make(chan string, 1)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				from <- conn.RemoteAddr().String()
				_ = conn.Close()
			}
		}()
		w.askRelay(t, fault(doctor.SSHD, "not a usable sshd", "--sshd"), "--state", rig.TempDir(t), "--server", w.front.URL, "--sshd", listener.Addr().String())
		rig.WantEqual(t, "it came from 127.0.0.1", strings.HasPrefix(<-from, "127.0.0.1:"), false)
	})

	t.Run("a proxy-only Machine is well without a login", func(t *testing.T) {
		vault := w.b.In(t).AddMachine("vault", shared.Tmux, "--proxy-only", "--user", "")
		vault.ServerURL, vault.Env = w.front.URL, []string{w.trust}
		vault.Enroll(string(vault.Invitation.Token)).Succeeds()
		vault.StartRelay()
		text := w.askServer(t, clean, "VAULT ").String()
		rig.WantEqual(t, text, strings.Contains(text, "sshd      ok") && strings.Contains(text, "key       not checked"), true)
		rig.Must(w.a.API.RemoveMachine(t.Context(), "vault"))(t)
	})

	t.Run("the manual", func(t *testing.T) {
		env := append(shared.settings(), w.trust, "OWLMUX_API_KEY="+w.a.API.Key, "OWLMUX_SERVER="+w.front.URL)
		for _, script := range rig.Manual(t, "docs/doctor.md", "Doctor", "sh", "buildbox", shared.Name) {
			t.Log("\n" + rig.Script(t, env, "", script).Succeeds())
		}
		script := rig.Manual(t, "docs/doctor.md", "On a Machine", "sh", "https://owl.example.com", w.front.URL)[0]
		unused := filepath.Join(rig.TempDir(t), "state")
		t.Log("\n" + rig.Script(t, append(env, "OWLMUX_STATE="+unused), "", script).Succeeds())
		_, err := os.Stat(unused)
		rig.WantEqual(t, "looking left no state", os.IsNotExist(err), true)
	})
}
