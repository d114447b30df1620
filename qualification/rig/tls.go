package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// authority is a private CA, and the only one that the tests' own HTTP clients trust.
var authority = sync.OnceValue(func() tls.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "OwlMux tests"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	// With the system's randomness and this template, none of these fails.
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	der, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	leaf, _ := x509.ParseCertificate(der)
	return tls.Certificate{Leaf: leaf, PrivateKey: key}
})

func trustAuthority() {
	roots := x509.NewCertPool()
	roots.AddCert(authority().Leaf)
	transport, _ := http.DefaultTransport.(*http.Transport)
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// AuthorityFile is the root of every [Certificate], for SSL_CERT_FILE.
func AuthorityFile(t testing.TB) string {
	path := filepath.Join(TempDir(t), "root.pem")
	Check(t, os.WriteFile(path, encodePEM("CERTIFICATE", authority().Leaf.Raw), 0o644))
	return path
}

// Certificate is a site's, as text and in files.
type Certificate struct {
	Chain, Key         []byte
	ChainFile, KeyFile string
	Expires            time.Time
}

// NewCertificate is for names or addresses, and for so long. A negative life has ended already.
func NewCertificate(t testing.TB, life time.Duration, hosts ...string) Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: hosts[0]}, NotBefore: authority().Leaf.NotBefore, NotAfter: time.Now().Add(life).Truncate(time.Second),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key, dir := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t), TempDir(t)
	der := Must(x509.CreateCertificate(rand.Reader, template, authority().Leaf, key.Public(), authority().PrivateKey))(t)
	c := Certificate{
		Chain:     append(encodePEM("CERTIFICATE", der), encodePEM("CERTIFICATE", authority().Leaf.Raw)...),
		Key:       encodePEM("PRIVATE KEY", Must(x509.MarshalPKCS8PrivateKey(key))(t)),
		ChainFile: filepath.Join(dir, "fullchain.pem"), KeyFile: filepath.Join(dir, "privkey.pem"), Expires: template.NotAfter,
	}
	Check(t, os.WriteFile(c.ChainFile, c.Chain, 0o600))
	Check(t, os.WriteFile(c.KeyFile, c.Key, 0o600))
	return c
}

// Flags make a server use it.
func (c Certificate) Flags() []string {
	return []string{"--tls-cert", c.ChainFile, "--tls-key", c.KeyFile}
}
