package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/tunnel"
)

const (
	addressTimeout = 5 * time.Second
	// A certificate is about to expire in its last fortnight, or the last sixth of a short life. Issuers renew well before.
	expiryNotice = 14 * 24 * time.Hour
	// maxSkew is far more than a slow answer or a Date header's whole seconds could explain.
	maxSkew = 5 * time.Minute

	setTheClock = "Set whichever clock is wrong, and keep it right with NTP, as by `timedatectl set-ntp true`."
)

// Address is a Deployment's URL, as this host reaches it.
type Address struct {
	Link Link
	URL  *url.URL
	// Deployment, unless it is zero, is who must answer.
	Deployment uuid.UUID
	// AsBrowser sends an Origin, which the server compares with the Host that reaches it.
	AsBrowser bool
}

// Sighting is what an address has shown.
type Sighting struct {
	Address, Clock Check
	// Certain is false if a process with another proxy or CA may fare better.
	Certain bool
}

// Look dials as a relay does, and hangs up after the greeting, so that it claims nothing.
func (a Address) Look(ctx context.Context) Sighting {
	ctx, cancel := context.WithTimeout(ctx, addressTimeout)
	defer cancel()
	transport, err := tunnel.NewTransport()
	if err != nil {
		return Sighting{a.Link.Failed(err), clockBy(nil), false}
	}
	deployment, head, err := a.greet(ctx, transport)
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](head.err); ok {
		if leaf := unverified.UnverifiedCertificates[0]; !validAt(leaf, time.Now()) {
			return a.outOfDate(ctx, transport, leaf, err)
		}
	}
	if err != nil {
		return Sighting{a.explain(head, err), clockBy(head.header), head.err == nil}
	}
	return Sighting{a.judge(deployment, head.tls), clockBy(head.header), true}
}

// head is the start of an HTTP response, or why none came.
type head struct {
	status int
	header http.Header
	tls    *tls.ConnectionState
	err    error
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (a Address) greet(ctx context.Context, transport *http.Transport) (deployment uuid.UUID, seen head, err error) {
	deployment, err = tunnel.Dialer{Server: a.URL, Transport: roundTripper(func(r *http.Request) (response *http.Response, _ error) {
		if a.AsBrowser {
			r.Header.Set("Origin", a.URL.Scheme+"://"+a.URL.Host)
		}
		if response, seen.err = transport.RoundTrip(r); seen.err == nil {
			seen = head{status: response.StatusCode, header: response.Header, tls: response.TLS}
		}
		return response, seen.err
	})}.Greet(ctx)
	return deployment, seen, err
}

func (a Address) explain(seen head, err error) Check {
	fault := a.Link.Failed(err)
	switch {
	case seen.status == http.StatusForbidden && a.AsBrowser:
		return a.Link.Fault("%s refuses a browser's WebSocket, as it does when a proxy changes the Host header.", a.URL).
			Advise("Start the server with --public-url %s, and let the proxy pass WebSockets.", a.URL)
	case a.Link == Server && fault.Code == "" && (seen.status >= http.StatusInternalServerError || errors.Is(seen.err, syscall.ECONNREFUSED)):
		fault.Fix += " If the server is down, `owlmux-server doctor` on its host says why."
	}
	return fault
}

func (a Address) judge(deployment uuid.UUID, secure *tls.ConnectionState) Check {
	switch {
	case a.Deployment != uuid.Nil && deployment != a.Deployment:
		return a.Link.Fault("%s leads to another Deployment: its database is not the one expected.", a.URL).
			Advise("Lead that address to the right server, or restore its database. If it was replaced on purpose, enroll each relay again.")
	case tunnel.Exposed(a.URL):
		return a.Link.Warning("%s answers, but is not encrypted.", a.URL).Advise("Unless you trust the whole network, set up HTTPS: see docs/https.md.")
	case secure == nil:
		return a.Link.OK("%s answers, and passes WebSockets.", a.URL)
	}
	leaf := secure.PeerCertificates[0]
	if time.Until(leaf.NotAfter) < min(expiryNotice, leaf.NotAfter.Sub(leaf.NotBefore)/6) {
		return a.Link.Warning("The certificate of %s expires soon, at %s.", a.URL, moment(leaf.NotAfter)).
			Advise("Renew it. If that should be automatic, the log of the server or its proxy says why it was not.")
	}
	return a.Link.OK("%s answers, and passes WebSockets. Its certificate is valid until %s.", a.URL, moment(leaf.NotAfter))
}

func validAt(certificate *x509.Certificate, t time.Time) bool {
	return !t.Before(certificate.NotBefore) && !t.After(certificate.NotAfter)
}

// outOfDate tells a certificate that is out of date from a clock that is. To ask
// the server for the time, it verifies the certificate as of a moment when that was valid.
func (a Address) outOfDate(ctx context.Context, transport *http.Transport, leaf *x509.Certificate, refusal error) Sighting {
	transport.TLSClientConfig = cmp.Or(transport.TLSClientConfig, &tls.Config{})
	transport.TLSClientConfig.Time = func() time.Time { return leaf.NotBefore.Add(leaf.NotAfter.Sub(leaf.NotBefore) / 2) }
	_, seen, _ := a.greet(ctx, transport)
	there, err := http.ParseTime(seen.header.Get("Date"))
	if err != nil || !validAt(leaf, there) {
		return Sighting{a.Link.Failed(refusal), clockBy(seen.header), true}
	}
	clock := Clock.Fault("This host's clock says %s and the server's %s, so the certificate of %s is refused here.", moment(time.Now()), moment(there), a.URL)
	return Sighting{a.Link.NotChecked("%s", First(Clock)), clock.Advise(setTheClock), true}
}

func clockBy(header http.Header) Check {
	switch there, err := http.ParseTime(header.Get("Date")); {
	case err != nil:
		return Clock.NotChecked("The server did not tell its time.")
	case time.Since(there).Abs() > maxSkew:
		return Clock.Warning("This host's clock says %s and the server's %s. That matters only if it makes a certificate look out of date.",
			moment(time.Now()), moment(there)).Advise(setTheClock)
	}
	return Clock.OK("This host's clock agrees with the server's.")
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
