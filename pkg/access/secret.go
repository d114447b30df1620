package access

import (
	"crypto/rand"
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

// A secret is "owl", a letter for its kind, "_" and 260 random bits, so a plain hash is safe to store.
const (
	keyPrefix     = "owlk_"
	DevicePrefix  = "owld_"
	pairingPrefix = "owlp_"
	linkPrefix    = "owll_"

	halfSecret = 26
)

const secretPattern = `owl[kdpl]_[a-z2-7]{52}`

var secretShape, secretWithin = regexp.MustCompile(`^` + secretPattern + `$`), regexp.MustCompile(`(?i)` + secretPattern)

// HoldsSecret reports whether text has what looks like one of ours in it.
func HoldsSecret(text string) bool { return secretWithin.MatchString(text) }

func newSecret(prefix string) (secret string, hash []byte) {
	secret = prefix + strings.ToLower(rand.Text()[:halfSecret]+rand.Text()[:halfSecret])
	hash, _ = Hash(secret)
	return secret, hash
}

// Hash is what the database keeps of a secret, which may be as pasted: in any
// case, quoted, or with spaces. It reports whether that can be one of ours at all.
func Hash(pasted string) ([]byte, bool) {
	secret := problem.AsIssued(pasted)
	sum := sha256.Sum256([]byte(secret))
	return sum[:], secretShape.MatchString(secret)
}
