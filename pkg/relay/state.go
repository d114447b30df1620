// Package relay is the program on a Machine. It owns the relay's stored
// identity, its enrollment and its reconnection. It must not know tmux, start
// any process, or touch accounts, sshd's configuration or authorized_keys.
package relay

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/tunnel"
)

const (
	stateFile    = "relay.json"
	stateVersion = 1
)

// ErrNotEnrolled says that a directory holds no state.
var ErrNotEnrolled = errors.New("no relay is enrolled")

// State is all that a relay keeps.
type State struct {
	Version    int       `json:"version"`
	Server     string    `json:"server"`
	SSHD       string    `json:"sshd"`
	Deployment uuid.UUID `json:"deployment"`
	Machine    uuid.UUID `json:"machine"`
	// Seed is the Ed25519 private key.
	Seed []byte `json:"seed"`
}

// Load reads the state in dir.
func Load(dir string) (State, error) {
	var state State
	path := filepath.Join(dir, stateFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, fmt.Errorf("%w in %s; run `owlmux-relay enroll --server URL` first, or name another --state", ErrNotEnrolled, dir)
	}
	if err != nil {
		return state, err
	}
	if err = json.Unmarshal(text, &state); err == nil {
		if state.Version > stateVersion {
			return state, fmt.Errorf("%s was written by a newer owlmux-relay; run that one", path)
		}
		_, err = state.dialer(nil)
	}
	if err != nil {
		return state, fmt.Errorf("%s is damaged: %w; restore it, or delete it and enroll again", path, err)
	}
	return state, nil
}

func (s State) save(dir string) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, stateFile), append(text, '\n'), 0o600, renameio.WithStaticPermissions(0o600))
}

// dialer is the only way from a state to the network, so every use checks the address.
func (s State) dialer(transport http.RoundTripper) (tunnel.Dialer, error) {
	server, err := tunnel.ParseURL(s.Server)
	if err != nil {
		return tunnel.Dialer{}, err
	}
	var sshd netip.AddrPort
	if sshd, err = parseSSHD(s.SSHD); err != nil {
		return tunnel.Dialer{}, err
	}
	if len(s.Seed) != ed25519.SeedSize {
		return tunnel.Dialer{}, errors.New("the relay's key is missing")
	}
	return tunnel.Dialer{Server: server, Transport: transport, SSHD: sshd, Key: ed25519.NewKeyFromSeed(s.Seed)}, nil
}
