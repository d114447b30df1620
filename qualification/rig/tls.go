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
	"testing"
	"time"
)

// authority is a private CA, and the only one that the tests' own HTTP clients trust.
var authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func trustAuthority() (err error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "OwlMux tests"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	if authority.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, authority.key.Public(), authority.key)
	if err != nil {
		return err
	}
	if authority.certificate, err = x509.ParseCertificate(der); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AddCert(authority.certificate)
	transport, _ := http.DefaultTransport.(*http.Transport)
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return nil
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// AuthorityFile is the root of every [Certificate], for SSL_CERT_FILE.
func AuthorityFile(t testing.TB) string {
	path := filepath.Join(TempDir(t), "root.pem")
	Check(t, os.WriteFile(path, encodePEM("CERTIFICATE", authority.certificate.Raw), 0o644))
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
		Subject: pkix.Name{CommonName: hosts[0]}, NotBefore: authority.certificate.NotBefore, NotAfter: time.Now().Add(life).Truncate(time.Second),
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
	der := Must(x509.CreateCertificate(rand.Reader, template, authority.certificate, key.Public(), authority.key))(t)
	c := Certificate{
		Chain:     append(encodePEM("CERTIFICATE", der), encodePEM("CERTIFICATE", authority.certificate.Raw)...),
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
