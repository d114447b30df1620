// Package keyring owns the keys that derive from the Deployment secret. It does
// not know where the secret comes from or what is sealed.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Keyring holds one key for each purpose. The labels are part of the stored format.
type Keyring struct {
	// HopIdentity and HopKey are for TLS and the HMAC between nodes.
	HopIdentity ed25519.PrivateKey
	HopKey      []byte

	check, fingerprints []byte
	aead                cipher.AEAD
}

// New derives the keys.
func New(secret string) (*Keyring, error) {
	var failure error
	derive := func(label string) []byte {
		key, err := hkdf.Key(sha256.New, []byte(secret), nil, label, 32)
		failure = errors.Join(failure, err)
		return key
	}
	k := &Keyring{HopKey: derive("owlmux hop authentication"), check: derive("owlmux secret check"), fingerprints: derive("owlmux fingerprint")}
	identity, encryption := derive("owlmux hop identity"), derive("owlmux credential encryption")
	if failure != nil {
		return nil, failure
	}
	k.HopIdentity = ed25519.NewKeyFromSeed(identity)
	block, err := aes.NewCipher(encryption)
	if err != nil {
		return nil, err
	}
	k.aead, err = cipher.NewGCMWithRandomNonce(block)
	return k, err
}

// Check is safe to store, and tells whether two nodes have the same secret.
func (k *Keyring) Check() []byte { return k.check }

// Fingerprint is safe to store and show, and tells whether two nodes have the same value.
func (k *Keyring) Fingerprint(value string) string {
	mac := hmac.New(sha256.New, k.fingerprints)
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// Seal encrypts plaintext so that it opens only for the same row.
func (k *Keyring) Seal(plaintext, row []byte) []byte { return k.aead.Seal(nil, nil, plaintext, row) }

// Open reverses Seal.
func (k *Keyring) Open(sealed, row []byte) ([]byte, error) { return k.aead.Open(nil, nil, sealed, row) }
