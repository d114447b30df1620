package tunnel

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Token is a one-use enrollment token: "owl_", the start of the Machine's id,
// "_", and 128 random bits. The id lets a relay see, before it uses the token
// up, whether it would overwrite another Machine's state.
type Token string

var tokenShape = regexp.MustCompile(`^owl_[0-9a-f]{8}_[a-z2-7]{26}$`)

// NewToken makes a token for a Machine.
func NewToken(machine uuid.UUID) Token {
	return Token(tokenPrefix(machine) + strings.ToLower(rand.Text()[:26]))
}

func tokenPrefix(machine uuid.UUID) string { return "owl_" + hex.EncodeToString(machine[:4]) + "_" }

// ParseToken accepts a token as pasted: in any case, quoted, or with spaces.
func ParseToken(text string) (Token, error) {
	text = problem.AsIssued(text)
	if !tokenShape.MatchString(text) {
		return "", problem.New(problem.Unauthenticated,
			"That is not an enrollment token, which starts with owl_ and has 39 characters. Copy it again from Add Machine or `owlmux-server machines add`.")
	}
	return Token(text), nil
}

// IsFor reports whether the token was made for this Machine.
func (t Token) IsFor(machine uuid.UUID) bool {
	return strings.HasPrefix(string(t), tokenPrefix(machine))
}

// Hash is what the database keeps.
func (t Token) Hash() []byte {
	sum := sha256.Sum256([]byte(t))
	return sum[:]
}
