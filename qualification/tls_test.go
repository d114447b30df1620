package qualification

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/qualification/rig"
)

const expiryMetric = "owlmux_tls_certificate_expiry_timestamp_seconds"

// shownAt is a handshake that asks for HTTP/2, and accepts any certificate.
func shownAt(t testing.TB, s *rig.Server, name string) tls.ConnectionState {
	conn := rig.Must(tls.Dial("tcp", s.API.URL.Host, &tls.Config{ServerName: name, InsecureSkipVerify: true, NextProtos: []string{"h2", "http/1.1"}}))(t)
	defer conn.Close()
	return conn.ConnectionState()
}

func TestEverythingWorksOverTLS(t *testing.T) {
	t.Parallel()
	s, own, tmux := local(t, rig.NewCertificate(t, time.Hour, "owl.example.com", "127.0.0.1").Flags()...)
	s.WaitFor("OwlMux is ready at  " + s.URL + "\n")
	rig.WantEqual(t, "the protocol", shownAt(t, s, "").NegotiatedProtocol, "http/1.1")

	// These commands trust no CA of ours, and are told no address.
	pane := tmux.NewShell("work")
	s.CLI("", "sessions", "list", own).Succeeds()
	rig.WantEqual(t, "the address that they give others", rig.Must(s.Locally().API.Deployment(t.Context()))(t).URL, s.URL)
	rig.WantEqual(t, "the address that others are given", rig.Must(s.API.Deployment(t.Context()))(t).URL, "")

	m := s.AddMachine("far", tmux)
	rig.WantEqual(t, "the line to paste names it: "+m.Invitation.Command, strings.Contains(m.Invitation.Command, s.URL), true)
	m.Env = []string{"SSL_CERT_FILE=" + rig.AuthorityFile(t)}
	m.Enroll(string(m.Invitation.Token), "--server", "http://"+s.API.URL.Host).Fails("try " + s.URL)
	m.Connect()
	tab := s.Attach("far", "work")
	tab.TakeOver(0, 0)
	tab.Type(pane, "echo $((6*7))\r")
	tmux.WaitFor(pane, "42\n$")

	whoami := func(url string, env ...string) *rig.Process {
		return rig.Run(t, append(env, "OWLMUX_API_KEY="+s.API.Key), "", "owlmux-server", "whoami", "--server", url)
	}
	whoami(s.URL, m.Env...).Succeeds()
	whoami(s.URL).Fails("unknown CA", "SSL_CERT_FILE")
	whoami("http://" + s.API.URL.Host).Fails("try " + s.URL)
	plain := rig.Run(t, []string{"OWLMUX_API_KEY=" + s.API.Key}, "", "owlmux-server", "keys", "revoke", "ann", "--server", "https://"+s.Locally().API.URL.Host)
	plain.Fails("does not speak TLS")
	status, text := get(t, "http://"+s.API.URL.Host, "")
	rig.WantEqual(t, "plain HTTP is told", status == http.StatusBadRequest && strings.Contains(text, "HTTPS server"), true)

	// Connections that never begin their handshake wait in the lobby.
	const strangers = `owlmux_unauthenticated_connections{listener="public"}`
	for range 20 {
		defer rig.Must(net.Dial("tcp", s.API.URL.Host))(t).Close()
	}
	rig.Eventually(t, "the lobby counts them", func() bool { return s.Metrics()[strangers] >= 20 })
}

func TestCertificateFilesAreReadAgain(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	chain, key, live := filepath.Join(dir, "fullchain.pem"), filepath.Join(dir, "privkey.pem"), filepath.Join(dir, "..data")
	var life time.Duration
	next := func() rig.Certificate {
		life += time.Hour
		return rig.NewCertificate(t, life, "owl.example.com", "127.0.0.1")
	}
	// This is how Kubernetes lays out a secret.
	c := next()
	rig.Check(t, os.Symlink(filepath.Dir(c.ChainFile), live))
	rig.Check(t, os.Symlink("..data/fullchain.pem", chain))
	rig.Check(t, os.Symlink("..data/privkey.pem", key))
	s := rig.NewServerBy(t, dir, rig.Manual(t, "docs/https.md", "Certificate files", "sh")[0])
	shows := func(c rig.Certificate) bool {
		shown := shownAt(t, s, "owl.example.com").PeerCertificates
		return len(shown) == 2 && shown[0].NotAfter.Equal(c.Expires) && s.Locally().Metrics()[expiryMetric] == float64(c.Expires.Unix())
	}
	rig.WantEqual(t, "the first is shown", shows(c), true)
	open := rig.Must(tls.Dial("tcp", s.API.URL.Host, &tls.Config{InsecureSkipVerify: true}))(t)
	defer open.Close()
	rig.Must(io.WriteString(open, "GET /health HTTP/1.1\r\nHost: owl\r\n\r\n"))(t)

	c = next()
	rig.Check(t, os.Symlink(filepath.Dir(c.ChainFile), live+".new"))
	rig.Check(t, os.Rename(live+".new", live))
	rig.Eventually(t, "a changed link is followed", func() bool { return shows(c) })

	old, c := c, next()
	rig.Check(t, os.Rename(c.ChainFile, chain))
	s.WaitFor("private key does not match")
	rig.WantEqual(t, "the last good one is shown", shows(old), true)
	rig.Check(t, os.Rename(c.KeyFile, key))
	rig.Eventually(t, "renamed files are read", func() bool { return shows(c) })

	c = rig.NewCertificate(t, -time.Minute, "other.example.com")
	rig.Check(t, os.WriteFile(chain, append([]byte("\ufeff"), bytes.ReplaceAll(c.Chain, []byte("\n"), []byte("\r\n  "))...), 0o600))
	rig.Check(t, os.WriteFile(key, bytes.TrimSpace(c.Key), 0o600))
	rig.Eventually(t, "files that an editor wrote are read", func() bool { return shows(c) })
	s.WaitFor("not valid now")
	s.WaitFor("not for --public-url")
	s.CLI("", "whoami").Succeeds()

	rig.Must(io.WriteString(open, "GET /health HTTP/1.1\r\nHost: owl\r\nConnection: close\r\n\r\n"))(t)
	rig.WantEqual(t, "answers on a connection that was open throughout", bytes.Count(rig.Must(io.ReadAll(open))(t), []byte("200 OK")), 2)
	rig.WantEqual(t, "complaints", strings.Count(s.Output(), "last good one"), 1)
}

func TestServeExplainsItsTLSFlags(t *testing.T) {
	t.Parallel()
	c, other := rig.NewCertificate(t, time.Hour, "owl.example.com"), rig.NewCertificate(t, time.Hour, "owl.example.com")
	files, acme := strings.Join(c.Flags(), " "), "--acme --public-url https://owl.example.com"
	for flags, want := range map[string]string{
		"--tls-cert " + c.ChainFile:                             "go together",
		"--tls-key " + c.KeyFile:                                "go together",
		files + " --tls-key " + other.KeyFile:                   "does not match",
		files + " --tls-key /nonexistent":                       "--tls-key: open /nonexistent",
		files + " --tls-cert /dev/zero":                         "larger than 1 MiB",
		files + " --tls-cert " + c.KeyFile:                      "certificate first",
		files + " --public-url http://localhost":                "must start with https://",
		files + " " + acme:                                      "choose one way",
		"--tls-cert= --tls-key=":                                "/dev/null",
		"--acme":                                                "give --public-url",
		"--acme-email alice@example.com":                        "are for --acme",
		"--acme --public-url https://192.0.2.1":                 "a public DNS name",
		"--acme --public-url https://buildbox":                  "a public DNS name",
		"--acme --public-url https://buildbox.local":            "a public DNS name",
		acme + " --acme-directory http://127.0.0.1":             "--acme-directory must be",
		acme + " --database-url x --peer-listen 127.0.0.1:8443": "--acme is for one server",
		// TLS lifts the rule for plain HTTP, and this host has no such address.
		files + " --listen 192.0.2.1:0": "an address of this host",
	} {
		// Without a data directory, no server gets as far as a CA.
		args := append([]string{"serve", "--listen", "127.0.0.1:0", "--data", "/dev/null/owl"}, strings.Fields(flags)...)
		rig.Run(t, nil, "", "owlmux-server", args...).Fails(want)
	}
}

func TestServedUnderAPathAndAtTheRoot(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"/tools/night%20owl", "/api"} {
		s := rig.NewServer(t, "--public-url", "https://owl.example.com"+base+"/")
		for _, prefix := range []string{"", "/", base} {
			for path, want := range map[string]string{"/": base + "/slash.js", "/slash.js": "location", "/health": "ok", "/api/v1/me": `"role"`} {
				if status, text := get(t, s.URL+prefix+path, s.API.Key); status != http.StatusOK || !strings.Contains(text, want) {
					t.Errorf("%s%s: %d %.100s", prefix, path, status, text)
				}
			}
			status, _ := get(t, s.URL+prefix+"/api/v1/me", "")
			rig.WantEqual(t, "without a key", status, http.StatusUnauthorized)
		}
		response, err := http.Get(s.URL + base + "?a=b")
		rig.Check(t, err)
		rig.Check(t, response.Body.Close())
		rig.WantEqual(t, "without the slash", response.Request.URL.RequestURI(), base+"/?a=b")
		status, _ := get(t, s.URL+base+"x/health", "")
		rig.WantEqual(t, "a longer name", status, http.StatusNotFound)
	}
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	site := rig.FreeAddress(t)
	s := rig.NewServerBy(t, "/", rig.Manual(t, "docs/https.md", "Behind nginx", "sh", "owl.example.com", site)[0])
	rig.StartNginx(t, site, rig.Manual(t, "docs/https.md", "Behind nginx", "nginx", "listen 443", "listen "+site, "127.0.0.1:8080", s.API.URL.Host,
		"/etc/letsencrypt/live/owl.example.com", filepath.Dir(rig.NewCertificate(t, time.Hour, rig.Host(site)).ChainFile))[0])
	far := s.At("https://" + site + "/owl")
	if _, page := get(t, far.URL, ""); !strings.Contains(page, "<title>OwlMux") {
		t.Fatalf("without the slash: %s", page)
	}

	tmux := rig.NewTmux(t)
	m := far.AddMachine("m", tmux)
	m.Env = []string{"SSL_CERT_FILE=" + rig.AuthorityFile(t)}
	m.Connect()
	_, received := tmux.NewRecorder("a/b c", "")
	far.Attach("m", "a/b c")
	most := strings.Repeat("fifteen letters\n", api.MaxSend/16)
	rig.Check(t, far.API.Send(t.Context(), "m", "a/b c", []byte(most), false))
	rig.WaitReceived(t, received, most)
	rig.WantEqual(t, "a larger request", strings.Contains(fmt.Sprint(far.API.Send(t.Context(), "m", "a/b c", []byte(most+"x"), false)), "nothing was done"), true)
}
