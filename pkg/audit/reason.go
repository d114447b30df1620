package audit

import (
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

const maxReason = 500

// CleanReason makes one line of an actor's words.
func CleanReason(reason string) (string, error) {
	if reason = strings.Join(strings.Fields(reason), " "); reason != "" && !problem.IsText(reason, maxReason) {
		return "", problem.New(problem.Invalid, "A reason takes up to %d characters of plain text, so nothing was done. Shorten it.", maxReason)
	}
	return reason, nil
}
