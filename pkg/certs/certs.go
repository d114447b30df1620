// Package certs owns the public listener's certificate: where it comes from,
// and keeping it current. It must not know HTTP, or who connects.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/mholt/acmez/v3"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"
)

// Flags choose a source, or none.
type Flags struct {
	CertFile  string `name:"tls-cert" type:"path" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate and its chain. It is read again when it changes."`
	KeyFile   string `name:"tls-key" type:"path" placeholder:"FILE" help:"Its PEM private key."`
	ACME      bool   `name:"acme" help:"Serve HTTPS with a certificate that is obtained and renewed for --public-url. This accepts the CA's terms of service."`
	Directory string `name:"acme-directory" placeholder:"URL" help:"The CA's ACME directory, if not Let's Encrypt's."`
	Email     string `name:"acme-email" placeholder:"ADDRESS" help:"Where the CA may reach you."`
}

// On reports whether there is to be TLS.
func (f Flags) On() bool { return f.ACME || f.CertFile != "" }

// Check refuses flags that do not fit each other or the public URL, which may be nil.
func (f Flags) Check(public *url.URL) error {
	switch {
	case f.ACME && f.CertFile+f.KeyFile != "":
		return errors.New("--acme obtains a certificate, and --tls-cert and --tls-key name one; choose one way")
	case (f.CertFile == "") != (f.KeyFile == ""):
		return errors.New("--tls-cert and --tls-key go together; if one file holds both, name it twice")
	case !f.ACME && f.Directory+f.Email != "":
		return errors.New("--acme-directory and --acme-email are for --acme; give that too")
	case f.On() && public != nil && public.Scheme != "https":
		return errors.New("the server is to speak HTTPS, so --public-url must start with https://")
	case f.ACME:
		_, _, err := f.order(public)
		return err
	}
	return nil
}

// Source has a certificate to show, or is getting one.
type Source interface {
	// Keep keeps it current until ctx ends. The listener must be served meanwhile.
	Keep(ctx context.Context)
	get(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// leaf is nil until there is one.
	leaf() *x509.Certificate
}

// Open returns the source that checked flags choose, for a listener at an address. What it obtains goes in dataDir.
func (f Flags) Open(public *url.URL, listening *net.TCPAddr, dataDir string, log zerolog.Logger) (source Source, err error) {
	if f.ACME {
		source, err = f.openACME(public, listening, dataDir, log)
	} else {
		source, err = openFiles(f.CertFile, f.KeyFile, public, log)
	}
	if err != nil {
		return nil, err
	}
	promauto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "owlmux_tls_certificate_expiry_timestamp_seconds", Help: "When the certificate in use expires, or 0 while there is none.",
	}, func() float64 {
		if leaf := source.leaf(); leaf != nil {
			return float64(leaf.NotAfter.Unix())
		}
		return 0
	})
	return source, nil
}

// Listen puts TLS over a listener.
func Listen(listener net.Listener, source Source) net.Listener {
	return tls.NewListener(listener, &tls.Config{
		GetCertificate: source.get,
		// No HTTP/2: the lobby admits, and the fence resets, a whole TCP connection for what one request has shown.
		NextProtos: []string{"http/1.1", acmez.ACMETLS1Protocol},
		// A WebSocket message is of no use in part, so small records would only add system calls.
		DynamicRecordSizingDisabled: true,
	})
}

// Host is the best guess at what clients dial, when no public URL says.
func Host(source Source, listening net.IP) string {
	if leaf := source.leaf(); leaf != nil && leaf.VerifyHostname(listening.String()) != nil {
		for _, name := range leaf.DNSNames {
			if !strings.HasPrefix(name, "*") {
				return name
			}
		}
		if len(leaf.IPAddresses) > 0 {
			return leaf.IPAddresses[0].String()
		}
	}
	return listening.String()
}
