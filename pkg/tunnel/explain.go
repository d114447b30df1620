package tunnel

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ExplainDial names the cause and the fix of a request to server that got no answer from it.
// A URL of a proxy is never shown whole, since it can hold a password.
func ExplainDial(server *url.URL, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	proxy, variable := proxyOf(server)
	refusal, refused := errors.AsType[proxyRefusal](err)
	network, _ := errors.AsType[*net.OpError](err)
	unverified, _ := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, errProxySetting):
		return err
	case refused && (refusal == http.StatusProxyAuthRequired || refusal == http.StatusUnauthorized):
		return fmt.Errorf("the proxy %s wants a valid user and password (%w); set %s=http://USER:PASSWORD@%[1]s", proxy, err, variable)
	case refused && refusal < http.StatusInternalServerError:
		return fmt.Errorf("the proxy %s refuses to connect to %s (%w); have it allow that host and port, or add the host to NO_PROXY", proxy, server.Host, err)
	case refused:
		return fmt.Errorf("the proxy %s cannot reach %s (%w); check the address, and that the server runs", proxy, server.Host, err)
	case network != nil && network.Op == "proxyconnect":
		return fmt.Errorf("cannot reach the proxy %s: %w; check %s", proxy, network.Err, variable)
	case unverified != nil:
		return explainCertificate(server, unverified)
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS; check the port, or give the server a certificate", server.Host)
	}
	return fmt.Errorf("cannot reach %s: %w; check the address, that the server runs, and whether this network needs %s", server, err, variable)
}

func explainCertificate(server *url.URL, err *tls.CertificateVerificationError) error {
	leaf := err.UnverifiedCertificates[0]
	// macOS's verifier has errors of its own, so the certificate is asked and not the error.
	switch now := time.Now(); {
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the certificate of %s expired on %s; renew it, or correct this host's clock", server.Host, leaf.NotAfter.Format(time.RFC3339))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the certificate of %s is not valid until %s; correct this host's clock", server.Host, leaf.NotBefore.Format(time.RFC3339))
	case leaf.VerifyHostname(server.Hostname()) != nil:
		names := leaf.DNSNames
		for _, address := range leaf.IPAddresses {
			names = append(names, address.String())
		}
		return fmt.Errorf("the server's certificate is for %.200q, not for %s; use an address that it names, or get one for this name", strings.Join(names, ", "), server.Hostname())
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("the certificate of %s is from an unknown CA, %.200q; set SSL_CERT_FILE to that CA's certificate, or have the server send its whole chain", server.Host, leaf.Issuer)
	}
	return fmt.Errorf("the certificate of %s is not accepted: %w; if its CA is private, set SSL_CERT_FILE to that CA's certificate", server.Host, err.Err)
}

// explainAnswer is for an answer to a WebSocket's request that is neither an upgrade nor a node's refusal.
func explainAnswer(server *url.URL, response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusProxyAuthRequired:
		return ExplainDial(server, proxyRefusal(status))
	case status == http.StatusUpgradeRequired:
		return fmt.Errorf("a proxy on the way to %s drops WebSockets (%s); have it pass the Upgrade and Connection headers over HTTP/1.1, as in docs/https.md", server, response.Status)
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("a proxy at %s answered %q; check that the server behind it runs", server, response.Status)
	case response.Header.Get("Location") != "":
		return fmt.Errorf("%s redirects to %.200q, and a relay follows no redirect; enroll with the Deployment's exact URL", server, response.Header.Get("Location"))
	}
	return cmp.Or(WantsTLS(server, response),
		fmt.Errorf("%s answered %q; give the Deployment's exact URL, and let any proxy pass WebSockets", server, response.Status))
}

// WantsTLS explains a refusal that is not OwlMux's, if it is how a node or nginx answers plain HTTP on a port for TLS.
func WantsTLS(server *url.URL, response *http.Response) error {
	if response.StatusCode != http.StatusBadRequest || server.Scheme != "http" {
		return nil
	}
	return fmt.Errorf("%s answered %q; it may speak only HTTPS, so try https%s", server, response.Status, strings.TrimPrefix(server.String(), "http"))
}

func proxyOf(server *url.URL) (host, variable string) {
	if proxy, _ := chooseProxy(&http.Request{URL: server}); proxy != nil {
		host = proxy.Host
	}
	return host, strings.ToUpper(server.Scheme) + "_PROXY"
}
