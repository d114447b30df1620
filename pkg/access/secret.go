package access

import (
	"crypto/rand"
	"crypto/sha256"
	"regexp"
	"strings"
)

// A secret is "owl", a letter for its kind, "_" and 260 random bits, so a plain hash is safe to store.
const (
	keyPrefix     = "owlk_"
	DevicePrefix  = "owld_"
	pairingPrefix = "owlp_"
	linkPrefix    = "owll_"

	halfSecret = 26
)

var secretShape = regexp.MustCompile(`^owl[kdpl]_[a-z2-7]{52}$`)

func newSecret(prefix string) (secret string, hash []byte) {
	secret = prefix + strings.ToLower(rand.Text()[:halfSecret]+rand.Text()[:halfSecret])
	hash, _ = Hash(secret)
	return secret, hash
}

// Hash is what the database keeps of a secret, which may be as pasted: in any
// case, quoted, or with spaces. It reports whether that can be one of ours at all.
func Hash(pasted string) ([]byte, bool) {
	secret := strings.ToLower(strings.Trim(strings.Join(strings.Fields(pasted), ""), "\"'\ufeff"))
	sum := sha256.Sum256([]byte(secret))
	return sum[:], secretShape.MatchString(secret)
}
