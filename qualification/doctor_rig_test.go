package qualification

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/qualification/rig"
)

// diagnosis is the first fault of a report, or else its first warning. The zero diagnosis is a clean report.
type diagnosis struct {
	status     doctor.Status
	link       doctor.Link
	cause, fix string
}

func fault(link doctor.Link, cause, fix string) diagnosis {
	return diagnosis{doctor.Fault, link, cause, fix}
}

func warning(link doctor.Link, cause, fix string) diagnosis {
	return diagnosis{doctor.Warning, link, cause, fix}
}

// consult runs a doctor, and requires that diagnosis, no fault at any other link, and no secret.
func consult(t *testing.T, want diagnosis, secrets, env []string, program string, args ...string) doctor.Report {
	t.Helper()
	p := rig.Run(t, env, "", program, append([]string{"doctor", "--json"}, args...)...)
	var got struct {
		OK     bool
		Checks doctor.Report
	}
	rig.Check(t, json.Unmarshal([]byte(p.Stdout()), &got))
	var first doctor.Check
	for _, c := range got.Checks {
		if c.Status == doctor.Fault && c.Link != want.link {
			t.Fatalf("%s has a fault at %s, want %+v:\n%s", program, c.Link, want, got.Checks)
		}
		if c.Status == doctor.Fault && first.Status != doctor.Fault || c.Status == doctor.Warning && first.Status == "" {
			first = c
		}
	}
	if first.Status != want.status || first.Link != want.link || !strings.Contains(first.Finding, want.cause) || !strings.Contains(first.Fix, want.fix) {
		t.Fatalf("%s: want %+v, got:\n%s", program, want, got.Checks)
	}
	rig.WantEqual(t, "ok", got.OK, want.status != doctor.Fault)
	rig.WantEqual(t, "the exit code", p.Wait(), map[bool]int{true: 0, false: 1}[got.OK])
	for _, secret := range secrets {
		rig.WantEqual(t, "a secret is printed", strings.Contains(p.Output(), secret), false)
	}
	if want != (diagnosis{}) {
		t.Logf("%s doctor:\n%s", program, got.Checks)
	}
	return got.Checks
}

// front is a TLS proxy whose certificate and manners can be changed.
type front struct {
	URL         string
	backend     atomic.Pointer[rig.Server]
	certificate atomic.Pointer[tls.Certificate]
	// behind is how far its clock is, in nanoseconds.
	behind       atomic.Int64
	dropsUpgrade atomic.Bool
}

func newFront(t *testing.T) *front {
	listener := rig.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	f := &front{URL: "https://" + listener.Addr().String()}
	f.show(t, 90*24*time.Hour, "127.0.0.1")
	quiet := log.New(io.Discard, "", 0)
	server := &http.Server{ErrorLog: quiet, Handler: &httputil.ReverseProxy{
		ErrorLog: quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(f.backend.Load().API.URL); f.dropsUpgrade.Load() {
				r.Out.Header.Del("Upgrade")
				r.Out.Header.Del("Connection")
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if behind := time.Duration(f.behind.Load()); behind != 0 {
				r.Header.Set("Date", time.Now().Add(-behind).UTC().Format(http.TimeFormat))
			}
			return nil
		},
	}}
	go func() {
		_ = server.Serve(tls.NewListener(listener, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.certificate.Load(), nil }}))
	}()
	t.Cleanup(func() { _ = server.Close() })
	return f
}

// show changes the certificate, until undo.
func (f *front) show(t *testing.T, life time.Duration, host string) (undo func()) {
	c := rig.NewCertificate(t, life, host)
	before := f.certificate.Swap(new(rig.Must(tls.X509KeyPair(c.Chain, c.Key))(t)))
	return func() { f.certificate.Store(before) }
}

// ward is two nodes behind a front, which leads to b. The doctor asks a, so a Machine is examined across a hop.
type ward struct {
	*rig.Cluster
	a, b    *rig.Server
	front   *front
	trust   string
	patient *patient
	// serverEnv and relayEnv are added to the doctors' environments.
	serverEnv, relayEnv []string
	admitted            int
}

// patient is a Machine whose sshd has StrictModes on.
type patient struct {
	*rig.Machine
	// sshd is the relay's way to it.
	sshd       *rig.Proxy
	keys, tmux string
}

func newWard(t *testing.T) *ward {
	w := &ward{front: newFront(t), trust: "SSL_CERT_FILE=" + rig.AuthorityFile(t)}
	w.Cluster = rig.NewCluster(t, 2, "--public-url", w.front.URL)
	w.a, w.b = w.Nodes[0], w.Nodes[1]
	w.front.backend.Store(w.b)
	w.patient = w.admit(t)
	return w
}

func (w *ward) admit(t *testing.T) *patient {
	// StrictModes refuses anything under /tmp.
	cache := rig.Must(os.UserCacheDir())(t)
	rig.Check(t, os.MkdirAll(cache, 0o700))
	dir := rig.Must(os.MkdirTemp(cache, "owlmux-test"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	tmux := rig.NewTmux(t)
	p := &patient{keys: filepath.Join(dir, "authorized_keys"), tmux: filepath.Join(dir, "tmux")}
	rig.Check(t, os.Symlink(tmux.Binary, p.tmux))

	w.admitted++
	p.Machine = w.b.In(t).AddMachine(fmt.Sprint("box", w.admitted), tmux, "--tmux", p.tmux)
	p.SSHD = rig.NewSSHD(t, "StrictModes no", "StrictModes yes", "\nHostKey ", "\nAuthorizedKeysFile "+p.keys+"\nHostKey ")
	p.sshd = rig.NewProxy(t, "tcp", p.SSHD.Addr())
	p.SSHDAddr, p.ServerURL, p.Env = p.sshd.Addr, w.front.URL, []string{w.trust}
	p.writeKeys(t, p.Invitation.AuthorizedKey)
	p.Connect()
	return p
}

func (p *patient) writeKeys(t *testing.T, text string) {
	rig.Check(t, os.WriteFile(p.keys, []byte(text+"\n"), 0o600))
}

func (w *ward) askServer(t *testing.T, want diagnosis, args ...string) doctor.Report {
	t.Helper()
	env := append([]string{w.trust, "OWLMUX_SERVER=" + w.a.URL, "OWLMUX_API_KEY=" + w.a.API.Key}, w.serverEnv...)
	return consult(t, want, []string{w.a.API.Key, w.Secret, wrongSecret}, env, "owlmux-server", args...)
}

func (w *ward) askRelay(t *testing.T, want diagnosis, args ...string) doctor.Report {
	t.Helper()
	var state struct{ Seed string }
	text, _ := os.ReadFile(filepath.Join(w.patient.State, "relay.json"))
	var secrets []string
	if json.Unmarshal(text, &state) == nil {
		secrets = []string{state.Seed}
	}
	return consult(t, want, secrets, append(w.patient.settings(), append([]string{w.trust}, w.relayEnv...)...), "owlmux-relay", args...)
}

// settings keep a relay's doctor to the Machine's own files and tmux.
func (p *patient) settings() []string {
	return []string{"OWLMUX_STATE=" + p.State, "OWLMUX_SSHD=" + p.SSHDAddr, "OWLMUX_AUTHORIZED_KEYS=" + p.keys, "OWLMUX_TMUX=" + p.tmux, "OWLMUX_TMUX_SOCKET=" + p.Tmux.Socket}
}

func (w *ward) sql(t *testing.T, statements string) {
	rig.Must(w.DB.Pool().Exec(t.Context(), statements))(t)
}

const wrongSecret = "wrong-wrong-wrong-wrong-wrong-wrong"

func writeProgram(t *testing.T, path, script string) {
	// A child forked meanwhile would hold a file open that this process wrote, and it could not be run.
	rig.Run(t, nil, "#!/bin/sh\n"+script+"\n", "/bin/sh", "-ec", `rm -f "$0"; cat >"$0"; chmod 755 "$0"`, path).Succeeds()
}

func replaceFile(t *testing.T, path, text string) (undo func()) {
	before := rig.Must(os.ReadFile(path))(t)
	rig.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return func() { rig.Check(t, os.WriteFile(path, before, 0o600)) }
}
