package qualification

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// pebble is Let's Encrypt's test CA. For it every name is 127.0.0.1, and port 443 is front.
type pebble struct {
	*rig.Process
	directory, management string
	front                 *rig.Proxy
}

func newPebble(t *testing.T, life time.Duration) pebble {
	dns, api := rig.FreeAddress(t), rig.FreeAddress(t)
	p := pebble{directory: "https://" + api + "/dir", management: rig.FreeAddress(t), front: rig.NewProxy(t, "tcp", rig.FreeAddress(t))}
	rig.Start(t, nil, rig.Must(exec.LookPath("pebble-challtestsrv"))(t), "-dns01", dns, "-defaultIPv6", "",
		"-management", "127.0.0.1:0", "-http01", "", "-https01", "", "-tlsalpn01", "")

	own, config := rig.NewCertificate(t, time.Hour, rig.Host(api), rig.Host(p.management)), filepath.Join(rig.TempDir(t), "pebble.json")
	_, port, _ := net.SplitHostPort(p.front.Addr)
	rig.Check(t, os.WriteFile(config, fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q,
		"privateKey": %q, "httpPort": %s, "tlsPort": %[5]s, "certificateValidityPeriod": %.0f}}`,
		api, p.management, own.ChainFile, own.KeyFile, port, life.Seconds()), 0o600))
	p.Process = rig.Start(t, []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}, rig.Must(exec.LookPath("pebble"))(t), "-config", config, "-dnsserver", dns)
	for _, address := range []string{dns, api, p.management} {
		rig.WaitListening(t, address)
	}
	return p
}

// env keeps a server from any other CA, whatever its flags: nothing else can be reached, or is trusted.
func (p pebble) env(t *testing.T) []string {
	return []string{"OWLMUX_ACME_DIRECTORY=" + p.directory, "SSL_CERT_FILE=" + rig.AuthorityFile(t), "HTTPS_PROXY=http://" + rig.FreeAddress(t)}
}

// shown waits for a certificate that is valid for the name under Pebble's root.
func (p pebble) shown(t *testing.T, name string) (leaf *x509.Certificate) {
	_, root := get(t, "https://"+p.management+"/roots/0", "")
	config := &tls.Config{ServerName: name, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(root))
	rig.Eventually(t, "a valid certificate is shown", func() bool {
		conn, err := tls.Dial("tcp", p.front.Addr, config)
		if err == nil {
			leaf = conn.ConnectionState().PeerCertificates[0]
			_ = conn.Close()
		}
		return err == nil
	})
	return leaf
}

func TestAutomaticCertificate(t *testing.T) {
	t.Parallel()
	const name = "owl.example.com"
	ca := newPebble(t, 90*24*time.Hour)
	s := rig.NewServerBy(t, "/", rig.Manual(t, "docs/https.md", "Automatic certificates", "sh")[0], append(ca.env(t), "OWLMUX_ACME_EMAIL=alice@example.com")...)
	s.WaitFor("OwlMux is ready at  https://" + name + "\n")

	// So far, port 443 leads elsewhere.
	s.WaitFor("cannot obtain a certificate")
	s.WaitFor("urn:ietf:params:acme:error:")
	s.CLI("", "machines", "list").Succeeds()
	expiry, exported := s.Locally().Metrics()[expiryMetric]
	rig.WantEqual(t, "the expiry of no certificate", fmt.Sprint(expiry, exported), "0 true")
	rig.WantEqual(t, "exit status while it is trying", s.Interrupt(), 0)

	ca.front.Redirect(s.API.URL.Host)
	s.Start()
	s.WaitFor("certificate obtained")
	leaf := ca.shown(t, name)
	rig.WantEqual(t, "the expiry", s.Locally().Metrics()[expiryMetric], float64(leaf.NotAfter.Unix()))
	orders := strings.Count(ca.Output(), "Added order")
	rig.WantEqual(t, "another name is shown the same", shownAt(t, s, "other.example.com").PeerCertificates[0].Equal(leaf), true)

	s.Interrupt()
	s.Start()
	rig.WantEqual(t, "the certificate is kept", ca.shown(t, name).Equal(leaf), true)
	rig.WantEqual(t, "further orders", fmt.Sprint(orders > 0, strings.Count(ca.Output(), "Added order")-orders), "true 0")
	rig.Must(os.Stat(filepath.Join(s.Data, "acme", "certificates")))(t)
}

// A running server looks every ten minutes, and a starting one at once.
func TestAutomaticCertificateIsRenewed(t *testing.T) {
	t.Parallel()
	ca, address := newPebble(t, 3*time.Second), rig.FreeAddress(t)
	ca.front.Redirect(address)
	s := rig.NewServerBy(t, "/", "owlmux-server serve --acme --public-url https://Bücher.example.com/ --listen "+address, ca.env(t)...)
	expiry := func() float64 { return s.Locally().Metrics()[expiryMetric] }
	rig.Eventually(t, "there is a certificate", func() bool { return expiry() > 0 })
	first := expiry()
	s.Interrupt()
	rig.Eventually(t, "it has expired", func() bool { return float64(time.Now().Unix()) > first })
	s.Start()
	rig.Eventually(t, "it is renewed", func() bool { return expiry() > first })
}
