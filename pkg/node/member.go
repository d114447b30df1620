package node

import (
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/version"
)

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
