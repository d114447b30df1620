package tunnel

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// NewTransport is a relay's way out: through HTTPS_PROXY, and trusting the CAs in
// SSL_CERT_FILE beside the system's. Go itself ignores that file on macOS, and
// elsewhere says nothing if it cannot be read.
func NewTransport() (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               chooseProxy,
		DialContext:         (&net.Dialer{Timeout: patience, KeepAlive: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: patience,
		DisableKeepAlives:   true,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return proxyRefusal(response.StatusCode)
			}
			return nil
		},
	}
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("SSL_CERT_FILE: %w; set it to the CA's certificate, or unset it", err)
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("SSL_CERT_FILE: %s holds no certificate in PEM form; `openssl x509 -in FILE` converts one", file)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return transport, nil
}

var errProxySetting = errors.New("the proxy's URL cannot be read; write it as http://USER:PASSWORD@HOST:PORT, with any of / ? # % or a space in the password percent-encoded")

// chooseProxy refuses a URL that Go would ignore, or would take a password in for a host.
func chooseProxy(r *http.Request) (*url.URL, error) {
	name := strings.ToUpper(r.URL.Scheme) + "_PROXY"
	setting := cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	if proxy, err := url.Parse(setting); (err != nil || proxy.User == nil && strings.Contains(setting, "@")) && !IsLoopback(r.URL.Hostname()) {
		return nil, fmt.Errorf("%s: %w", name, errProxySetting)
	}
	return http.ProxyFromEnvironment(r)
}

// proxyRefusal is a proxy's status in answer to CONNECT.
type proxyRefusal int

func (p proxyRefusal) Error() string { return fmt.Sprintf("%d %s", int(p), http.StatusText(int(p))) }
