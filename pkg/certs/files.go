package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

const (
	// Reading again is the one way that sees every kind of change, through any links and mounts.
	readEvery = time.Second
	maxFile   = 1 << 20
)

// files is a certificate that something else renews.
type files struct {
	certPath, keyPath string
	public            *url.URL
	log               zerolog.Logger
	current           atomic.Pointer[tls.Certificate]
	// tried is the last reading that was used or refused.
	tried reading
}

// reading is both files at one moment. Two that are equal need one log line.
type reading struct{ cert, key, failure string }

func openFiles(certPath, keyPath string, public *url.URL, log zerolog.Logger) (*files, error) {
	f := &files{certPath: certPath, keyPath: keyPath, public: public, log: log}
	return f, f.use(f.read())
}

func (f *files) get(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil }

func (f *files) leaf() *x509.Certificate { return f.current.Load().Leaf }

// Keep uses only what two readings agree on, since half of a chain is a valid file too.
func (f *files) Keep(ctx context.Context) {
	for last, ticks := f.tried, time.Tick(readEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := f.read()
		if now == last && now != f.tried {
			if err := f.use(now); err != nil {
				f.log.Error().Err(err).Time("expires", f.leaf().NotAfter).Msg("cannot use the changed certificate; the last good one stays in use")
			}
		}
		last = now
	}
}

func (f *files) read() reading {
	cert, err := readPEM(f.certPath)
	if err != nil {
		return reading{failure: "--tls-cert: " + err.Error()}
	}
	key, err := readPEM(f.keyPath)
	if err != nil {
		return reading{failure: "--tls-key: " + err.Error()}
	}
	return reading{cert: cert, key: key}
}

func readPEM(path string) (string, error) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(file, maxFile+1))
		_ = file.Close()
	}
	if err == nil && len(text) > maxFile {
		err = fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20)
	}
	if err != nil {
		return "", fmt.Errorf("%w; name a PEM file that this account can read", err)
	}
	// A byte order mark or an indent would hide a block, and so cut a chain short in silence.
	var trimmed strings.Builder
	for line := range strings.Lines(string(text)) {
		trimmed.WriteString(strings.Trim(line, "\ufeff \t\r\n") + "\n")
	}
	return trimmed.String(), nil
}

// use only warns of what clients will refuse. The operator's commands and --local work regardless.
func (f *files) use(r reading) error {
	f.tried = r
	if r.failure != "" {
		return errors.New(r.failure)
	}
	pair, err := tls.X509KeyPair([]byte(r.cert), []byte(r.key))
	if err != nil {
		return fmt.Errorf("%w; --tls-cert (%s) must be PEM with the server's certificate first, and --tls-key (%s) its key, without a passphrase",
			err, f.certPath, f.keyPath)
	}
	f.current.Store(&pair)
	leaf := pair.Leaf
	f.log.Info().Strs("names", leaf.DNSNames).Time("expires", leaf.NotAfter).Msg("certificate loaded")
	if now := time.Now(); now.After(leaf.NotAfter) || now.Before(leaf.NotBefore) {
		f.log.Warn().Time("from", leaf.NotBefore).Time("expires", leaf.NotAfter).Msg("the certificate is not valid now; renew it, or set the clock")
	}
	if f.public != nil {
		if err := leaf.VerifyHostname(f.public.Hostname()); err != nil {
			f.log.Warn().Err(err).Msg("the certificate is not for --public-url; correct one of them")
		}
	}
	return nil
}
