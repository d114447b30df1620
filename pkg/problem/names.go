package problem

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

// NoMachine is the same for a Machine that does not exist, and for one that the caller may not know of.
func NoMachine(name string) error {
	return New(NotFound, "There is no Machine %.80q. `owlmux-server machines list` shows them all.", name)
}

// Printable replaces control characters, so that text cannot drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

// Label makes any text, such as a session's name, fit to store as a name for it.
func Label(text string) string { return fmt.Sprintf("%.256s", Printable(text)) }

// IsName is [IsText] for a name that goes into URL paths, beside ids.
func IsName(s string, limit int) bool {
	return IsText(s, limit) && strings.Trim(s, "./") != "" && uuid.Validate(s) != nil
}

// IsText reports whether s is one line of 1 to limit characters, and so fit to store and to show.
func IsText(s string, limit int) bool {
	return s != "" && utf8.ValidString(s) && utf8.RuneCountInString(s) <= limit && !strings.ContainsFunc(s, unicode.IsControl)
}

// AsIssued undoes what pasting can do to one of our secrets: another case, quotes and spaces.
func AsIssued(pasted string) string {
	return strings.ToLower(strings.Trim(strings.Join(strings.Fields(pasted), ""), "\"'\ufeff"))
}
