package node

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/certs"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// Config is a node's settings.
type Config struct {
	Name, DataDir string
	// Listen is empty for the default.
	Listen string
	// DatabaseURL is empty for a private PostgreSQL.
	DatabaseURL string
	// PeerListen is empty for a node that no other can reach. PeerAdvertise is what they dial, if not that.
	PeerListen, PeerAdvertise string
	// PublicURL may be nil.
	PublicURL      *url.URL
	TrustedProxies throttle.Proxies
	// APIKey and Secret are generated into DataDir when empty.
	APIKey, Secret string
	Local          bool
	TLS            certs.Flags
	PlainHTTP      tunnel.PlainHTTP
	Timing         ownership.Timing
}

// needsDataDir is false for a node that keeps nothing of its own.
func (c Config) needsDataDir() bool {
	return c.DatabaseURL == "" || c.Local || c.TLS.ACME || c.APIKey == "" || c.Secret == ""
}

// basePath is empty at the root.
func (c Config) basePath() string {
	if c.PublicURL == nil {
		return ""
	}
	return c.PublicURL.EscapedPath()
}

const maxName = 255

// validate refuses what can be seen to be wrong before anything is started.
func (c Config) validate() error {
	if err := embedded.CheckSystem(); err != nil {
		return err
	}
	if strings.Trim(c.Name, ".") == "" || len(c.Name) > maxName || !utf8.ValidString(c.Name) || strings.ContainsFunc(c.Name, unicode.IsControl) {
		return fmt.Errorf("--node must be one line of 1 to %d bytes, and not only dots", maxName)
	}
	switch {
	case c.PeerListen == "" && c.PeerAdvertise != "":
		return errors.New("--peer-advertise names a way to --peer-listen; give that too")
	case c.PeerListen != "" && c.DatabaseURL == "":
		return errors.New("--peer-listen is for a cluster, whose nodes share one PostgreSQL; give --database-url too")
	case c.PeerListen != "":
		if err := c.validatePeerAddress(); err != nil {
			return err
		}
	}
	if err := c.validateListen(); err != nil {
		return err
	}
	return c.Timing.Validate()
}

func (c Config) validatePeerAddress() error {
	address := cmp.Or(c.PeerAdvertise, c.PeerListen)
	host, port, err := net.SplitHostPort(address)
	if number, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || number == 0 && c.PeerAdvertise != "" {
		return fmt.Errorf("the peer address %q must be a host and a port, such as 192.0.2.1:8443", address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("other nodes cannot dial %q; give --peer-listen an address that they reach, or name one with --peer-advertise", address)
	}
	return nil
}

// listenAddress is loopback by default, unless there is TLS to face the network with.
func (c Config) listenAddress() string {
	switch {
	case c.Listen != "":
		return c.Listen
	case !c.TLS.On():
		return "127.0.0.1:8080"
	case c.PublicURL != nil:
		return ":" + cmp.Or(c.PublicURL.Port(), "443")
	}
	return ":443"
}

// validateListen judges a name by what it resolves to. An address that is no good is for listen to explain.
func (c Config) validateListen() error {
	if c.TLS.ACME && c.PeerListen != "" {
		return errors.New("--acme is for one server, since the CA's check could reach any node of a cluster; " +
			"let the load balancer hold the certificate, or give each node --tls-cert and --tls-key")
	}
	if address, _ := net.ResolveTCPAddr("tcp", c.listenAddress()); address != nil && !c.TLS.On() {
		if address.IP == nil {
			address.IP = net.IPv4zero
		}
		if err := c.PlainHTTP.Check(&url.URL{Scheme: "http", Host: address.String()},
			"serve HTTPS with --acme, or with --tls-cert and --tls-key; or listen on 127.0.0.1, behind a proxy that does"); err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
	}
	return c.TLS.Check(c.PublicURL)
}
