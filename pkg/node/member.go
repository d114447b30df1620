package node

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/version"
)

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

// member leaves the secret out of the settings, since the database itself refuses another.
func (c Config) member(peerAddress string, keys *keyring.Keyring) (ownership.Member, error) {
	build, err := version.Build()
	settings := ownership.Settings{
		ownership.BuildSetting:              build,
		"the fingerprint of OWLMUX_API_KEY": keys.Fingerprint(c.APIKey),
		"--lease-ttl":                       c.Timing.TTL.String(),
		"--lease-margin":                    c.Timing.Margin.String(),
	}
	if c.PublicURL != nil {
		settings["--public-url"] = c.PublicURL.String()
	}
	return ownership.Member{ID: uuid.New(), Name: c.Name, PeerAddress: peerAddress, Schema: migrations.Version, SecretCheck: keys.Check(), Settings: settings}, err
}

// hopSilence is half the lease, so that a tab hears of a dead owner before its Machine moves.
func (c Config) hopSilence() time.Duration {
	return min(max(c.Timing.TTL/2, 3*time.Second), 9*time.Second)
}
