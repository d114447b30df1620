package qualification

import (
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

// newForwardProxy wants a password, and leads owl.test:443 to site. A relay sends no loopback address to a proxy.
func newForwardProxy(t *testing.T, site string) (address string) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("alice:hush/#")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Host == "down.test:443":
			w.WriteHeader(http.StatusBadGateway)
		case r.Host != "owl.test:443":
			w.WriteHeader(http.StatusForbidden)
		default:
			client, _, _ := http.NewResponseController(w).Hijack()
			defer client.Close()
			if server, err := net.Dial("tcp", site); err == nil {
				_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
				go func() {
					_, _ = io.Copy(server, client)
					_ = server.Close()
				}()
				_, _ = io.Copy(client, server)
			}
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

func TestRelayNamesWhatKeepsItOut(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t)
	m := s.AddMachine("m", rig.NewTmux(t))
	m.Authorize()
	upstream := httputil.NewSingleHostReverseProxy(s.API.URL)
	site := func(life time.Duration, host string, handler http.HandlerFunc) *httptest.Server {
		c, front := rig.NewCertificate(t, life, host), httptest.NewUnstartedServer(handler)
		front.TLS = &tls.Config{Certificates: []tls.Certificate{rig.Must(tls.X509KeyPair(c.Chain, c.Key))(t)}}
		front.Config.ErrorLog = log.New(io.Discard, "", 0)
		front.StartTLS()
		t.Cleanup(front.Close)
		return front
	}
	good := site(time.Hour, "owl.test", upstream.ServeHTTP)
	dropping := site(time.Hour, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Upgrade")
		r.Header.Del("Connection")
		upstream.ServeHTTP(w, r)
	})
	proxy := newForwardProxy(t, good.Listener.Addr().String())
	ca, way := rig.AuthorityFile(t), "http://alice:hush%2F%23@"+proxy

	for _, c := range []struct{ server, ca, proxy, cause, fix string }{
		{"https://owl.test", "", way, "unknown CA", "set SSL_CERT_FILE"},
		{"https://owl.test", ca + ".gone", way, "no such file", "set it to the CA's certificate"},
		{"https://owl.test", os.DevNull, way, "no certificate in PEM form", "openssl x509"},
		{good.URL, ca, way, `is for "owl.test", not for 127.0.0.1`, "use an address that it names"},
		{site(-time.Minute, "127.0.0.1", upstream.ServeHTTP).URL, ca, way, "expired on", "renew it"},
		{dropping.URL, ca, way, "drops WebSockets", "pass the Upgrade and Connection headers"},
		{strings.Replace(s.URL, "http", "https", 1), ca, way, "does not speak TLS", "check the port"},
		{"https://owl.test", ca, "http://alice:hush@" + proxy, "wants a valid user and password", "HTTPS_PROXY=http://USER:PASSWORD@" + proxy},
		{"https://owl.test", ca, "http://alice:hush/#@" + proxy, "URL cannot be read", "percent-encoded"},
		{"https://other.test", ca, way, "refuses to connect to other.test", "allow that host and port"},
		{"https://down.test", ca, way, "cannot reach down.test", "that the server runs"},
		{"https://owl.test", ca, "http://alice:hush@" + rig.FreeAddress(t), "cannot reach the proxy", "check HTTPS_PROXY"},
	} {
		m.ServerURL, m.Env = c.server, []string{"SSL_CERT_FILE=" + c.ca, "HTTPS_PROXY=" + c.proxy}
		refused := m.Enroll(string(m.Invitation.Token))
		refused.Fails(c.cause, c.fix)
		rig.WantEqual(t, "the password is shown for "+c.cause, strings.Contains(refused.Output(), "hush"), false)
	}

	m.ServerURL, m.Env = "https://owl.test", []string{"SSL_CERT_FILE=" + ca, "https_proxy=" + way}
	m.Enroll(string(m.Invitation.Token)).Succeeds()
	// A service has only what was stored for it.
	rig.Check(t, relay.Environment{"SSL_CERT_FILE": ca, "HTTPS_PROXY": way}.Save(m.State, os.Getuid()))
	rig.WantEqual(t, "the file's mode", rig.Must(os.Stat(filepath.Join(m.State, "environment.json")))(t).Mode(), 0o600)
	m.Env = nil
	m.StartRelay()
}
