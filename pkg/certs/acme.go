package certs

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/caddyserver/certmagic"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/net/idna"

	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// acmeDir is in the data directory.
const acmeDir = "acme"

// automatic is a certificate that certmagic obtains and renews. Unlike autocert, that
// tells why a CA refused, backs off within the CA's limits, and never makes a handshake wait.
type automatic struct {
	name   string
	cache  *certmagic.Cache
	config *certmagic.Config
	log    zerolog.Logger
}

// order is what to ask for, and whom.
func (f Flags) order(public *url.URL) (name, directory string, err error) {
	if public == nil {
		return "", "", errors.New("--acme needs the name to certify; give --public-url, as in https://owl.example.com")
	}
	directory = cmp.Or(strings.TrimSpace(f.Directory), certmagic.LetsEncryptProductionCA)
	if u, err := tunnel.ParseURL(directory); err != nil || u.Scheme != "https" {
		return "", "", fmt.Errorf("--acme-directory must be an https:// URL, such as %s", certmagic.LetsEncryptStagingCA)
	}
	name, err = idna.Lookup.ToASCII(strings.TrimSuffix(public.Hostname(), "."))
	private := !strings.Contains(name, ".") || !certmagic.SubjectQualifiesForPublicCert(name)
	if err != nil || certmagic.SubjectIsIP(name) || private && directory == certmagic.LetsEncryptProductionCA {
		return "", "", fmt.Errorf("--acme cannot certify %q; give --public-url a public DNS name, or use --tls-cert and --tls-key", public.Hostname())
	}
	return name, directory, nil
}

func (f Flags) openACME(public *url.URL, listening *net.TCPAddr, dataDir string, log zerolog.Logger) (*automatic, error) {
	name, directory, err := f.order(public)
	if err != nil {
		return nil, err
	}
	a := &automatic{name: name, log: log.With().Str("name", name).Str("ca", directory).Logger()}
	// A stranger's handshake can cause some of the library's errors.
	line := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", ConsoleSeparator: " ", SkipLineEnding: true, EncodeDuration: zapcore.StringDurationEncoder})
	details := zap.New(zapcore.NewCore(line, zapcore.AddSync(warnings{throttle.Sparing(log)}), zap.ErrorLevel))
	a.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return a.config, nil }, Logger: details,
	})
	a.config = certmagic.New(a.cache, certmagic.Config{
		Storage:           &certmagic.FileStorage{Path: filepath.Join(dataDir, acmeDir)},
		DefaultServerName: name, FallbackServerName: name,
		OnEvent: a.report, Logger: details,
	})
	a.config.Issuers = []certmagic.Issuer{certmagic.NewACMEIssuer(a.config, certmagic.ACMEIssuer{
		CA: directory, Email: strings.TrimSpace(f.Email), Agreed: true,
		// The library finds this address taken, and so leaves the challenge to our listener. No other port is opened.
		DisableHTTPChallenge: true, ListenHost: listening.IP.String(), AltTLSALPNPort: listening.Port,
		// Its errors all reach report.
		Logger: zap.NewNop(),
	})}
	return a, nil
}

func (a *automatic) Keep(ctx context.Context) {
	defer a.cache.Stop()
	// It fails later, if at all, and tries again by itself.
	_ = a.config.ManageAsync(ctx, []string{a.name})
	<-ctx.Done()
}

func (a *automatic) get(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return a.config.GetCertificate(hello)
}

func (a *automatic) leaf() *x509.Certificate {
	if held := a.cache.AllMatchingCertificates(a.name); len(held) > 0 {
		return held[0].Leaf
	}
	return nil
}

func (a *automatic) report(ctx context.Context, event string, data map[string]any) error {
	switch event {
	case "cert_obtaining":
		a.log.Info().Msg("asking the CA for a certificate")
	case "cert_obtained":
		a.log.Info().Msg("certificate obtained")
	case "cert_failed":
		if err, _ := data["error"].(error); ctx.Err() == nil {
			a.log.Error().Err(err).Msg("cannot obtain a certificate, and will try again; " +
				"the name must lead to this host, and its port 443 to this server, with no TLS proxy between")
		}
	}
	return nil
}

// warnings takes the library's errors, among which are those of its files.
type warnings struct{ log zerolog.Logger }

func (w warnings) Write(line []byte) (int, error) {
	w.log.Warn().Msgf("acme: %s", line)
	return len(line), nil
}
