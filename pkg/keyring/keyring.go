// Package keyring owns the keys that derive from the Deployment secret. It does
// not know where the secret comes from or what is sealed.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
)

// Keyring holds one key for each purpose. The labels are part of the stored format.
type Keyring struct {
	check []byte
	aead  cipher.AEAD
}

// New derives the keys.
func New(secret string) (*Keyring, error) {
	derive := func(label string) ([]byte, error) { return hkdf.Key(sha256.New, []byte(secret), nil, label, 32) }
	check, err := derive("owlmux secret check")
	if err != nil {
		return nil, err
	}
	key, err := derive("owlmux credential encryption")
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Keyring{check, aead}, err
}

// Check is safe to store, and tells whether two nodes have the same secret.
func (k *Keyring) Check() []byte { return k.check }

// Seal encrypts plaintext so that it opens only for the same row.
func (k *Keyring) Seal(plaintext, row []byte) []byte { return k.aead.Seal(nil, nil, plaintext, row) }

// Open reverses Seal.
func (k *Keyring) Open(sealed, row []byte) ([]byte, error) { return k.aead.Open(nil, nil, sealed, row) }
